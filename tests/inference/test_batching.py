import threading

from mmtex.inference import batching


def test_items_load_in_parallel_a_bounded_way_ahead_and_come_in_order(monkeypatch):
    monkeypatch.setattr(batching, "usable_cores", lambda: 2)
    pair, taken = threading.Barrier(2, timeout=20), []

    def load(number):
        pair.wait()  # Passes only while two threads are loading.
        return -number

    items = (taken.append(number) or number for number in range(10))
    for place, (number, loading) in enumerate(batching.load_ahead(load, items, ahead=3)):
        assert (number, loading.result(), len(taken)) == (place, -place, min(place + 4, 10))
