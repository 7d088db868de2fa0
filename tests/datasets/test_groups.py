from mmtex.datasets.groups import find_groups


def groups(names, pattern=None, digests=None):
    return find_groups(names, digests or names, pattern)[0].tolist()


def test_a_class_without_objects_leaves_the_others_grouped():
    assert groups(["a/x/1", "a/x/2", "a/y/1", "b/z/1", "b/z/2"]) == [0, 0, 1, 2, 3]


def test_the_whole_match_names_the_object_and_copies_join_objects():
    names = ["a/obj1.png", "a/obj1_crop.png", "a/obj2.png", "a/obj3.png"]
    assert groups(names, r"(obj)\d") == [0, 0, 1, 2]
    assert groups(names, r"obj\d", digests=list("pqrq")) == [0, 0, 1, 0]
