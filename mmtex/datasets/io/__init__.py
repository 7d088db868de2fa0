"""Reading folders, images, masks and lists."""
