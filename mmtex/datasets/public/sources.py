"""Where each public data set comes from, and how to tell that a folder holds it."""

from dataclasses import dataclass
from pathlib import Path

from mmtex.datasets.io.folders import unwrap
from mmtex.errors import UserError


@dataclass(frozen=True)
class Source:
    """
    Attributes:
        title: The data set's usual name.
        folder: Its own folder under ``data/``, where the shipped configs look.
        markers: Paths inside that folder, any one of which shows that it is the right folder.
        url: The archive, if it has a direct link.
        checksum: The archive's, as ``algorithm:digits``, if one is known.
        steps: How to get it by hand, if it has no direct link.
    """

    title: str
    folder: str
    markers: tuple[str, ...]
    url: str | None = None
    checksum: str | None = None
    steps: str = ""

    def find(self, folder: Path) -> Path | None:
        """Its own folder, at or just below this one."""
        holders = (x for x in unwrap(folder) if any((x / mark).exists() for mark in self.markers))
        return next(holders, None)


SOURCES = {
    "ade20k": Source(
        "ADE20K",
        "ade/ADEChallengeData2016",
        ("images/training", "images/validation"),
        "http://data.csail.mit.edu/places/ADEchallenge/ADEChallengeData2016.zip",
        "sha1:219e1696abb36c8ba3a3afe7fb2f4b4606a897c7",
    ),
    "dtd": Source(
        "DTD",
        "dtd",
        ("labels/train1.txt",),
        "https://www.robots.ox.ac.uk/~vgg/data/dtd/download/dtd-r1.0.1.tar.gz",
        "sha256:e42855a52a4950a3b59612834602aa253914755c95b0cff9ead6d07395f8e205",
    ),
    "fmd": Source(
        "FMD",
        "FMD",
        ("image/fabric",),
        "http://people.csail.mit.edu/celiu/CVPR2010/FMD/FMD.zip",
        "md5:0721ba72cd981aa9599a81bbfaaebd75",
    ),
    "kth": Source(
        "KTH-TIPS2-b",
        "KTH-TIPS2-b",
        ("aluminium_foil/sample_a",),
        "https://www.csc.kth.se/cvap/databases/kth-tips/kth-tips2-b_col_200x200.tar",
        "md5:00470a104a57f5a5be22cc8a0f234c4e",
    ),
    "minc": Source(
        "MINC-2500",
        "minc-2500",
        ("categories.txt",),
        "http://opensurfaces.cs.cornell.edu/static/minc/minc-2500.tar.gz",
    ),
    "gtos": Source(
        "GTOS",
        "gtos",
        ("labels/classInd.txt",),
        steps="Download the colour images and the splits from "
        "https://www.ece.rutgers.edu/~kdana/gts/download.html. Lay them out as "
        "color_imgs/<sample>/*.jpg, labels/classInd.txt and labels/{train,test}{1..5}.txt",
    ),
    "gtos-mobile": Source(
        "GTOS-Mobile",
        "gtos-mobile",
        ("train", "test"),
        steps="Download it by the link in "
        "https://github.com/jiaxue1993/pytorch-material-classification. Lay it out as "
        "train/<class>/* and test/<class>/*",
    ),
    "camvid": Source(
        "CamVid",
        "CamVid",
        ("trainannot", "testannot"),
        steps="Take the folder CamVid from https://github.com/alexgkendall/SegNet-Tutorial, and "
        "put its train/, trainannot/, val/, valannot/, test/ and testannot/",
    ),
    "cub": Source(
        "CUB-200-2011",
        "CUB_200_2011",
        ("train_test_split.txt",),
        "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz",
        "sha256:0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081",
    ),
    "cars": Source(
        "Stanford Cars",
        "stanford_cars",
        ("cars_train", "cars_test", "car_ims"),
        steps="The official links are dead, so find a copy. Lay it out as car_ims/ and "
        "cars_annos.mat, or as cars_train/, cars_test/, devkit/ and cars_test_annos_withlabels.mat",
    ),
}


def find_dataset(name: str, data_root: str | Path) -> Path:
    """The data set's own folder at or just below ``data_root``, or where to get it."""
    source = SOURCES[name]
    if folder := source.find(Path(data_root).expanduser()):
        return folder
    fetch = f"Run `mmtex data fetch {name}`, or download {source.url} and unpack it"
    raise UserError(
        f"{source.title} is not in {data_root}: there is no {Path(data_root, source.markers[0])}.\n"
        f"{source.steps or fetch} there. Or point --data-root at your copy."
    )
