"""Reading a confusion matrix, whose rows are the truth and whose columns are the prediction."""

import numpy as np


def confusion_matrix(truth: np.ndarray, prediction: np.ndarray, classes: int) -> np.ndarray:
    """Truths past the classes, such as "ignore", are left out."""
    scored = truth < classes
    pairs = truth[scored].astype(np.int64) * classes + prediction[scored]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def class_accuracies(confusion: np.ndarray) -> np.ndarray:
    """Each class's recall, in percent. NaN if it never occurs."""
    hits, totals = confusion.diagonal(), confusion.sum(1)
    return np.divide(100 * hits, totals, out=np.full(len(hits), np.nan), where=totals > 0)


def most_confused(confusion: np.ndarray, count: int) -> list[tuple[int, int, int]]:
    """The commonest mistakes, as truth, prediction and how often."""
    mistakes = confusion - np.diag(confusion.diagonal())
    cells = (divmod(int(x), len(mistakes)) for x in np.argsort(-mistakes, None, "stable")[:count])
    return [
        (truth, guess, int(mistakes[truth, guess]))
        for truth, guess in cells
        if mistakes[truth, guess]
    ]
