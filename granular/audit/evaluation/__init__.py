"""How well rules do on labelled rows: in all, for each class, level and rule."""

from granular.audit.evaluation.comments import update_comments
from granular.audit.evaluation.evaluating import cross_evaluate, evaluate
from granular.audit.evaluation.labels import find_labels
from granular.audit.evaluation.result import Evaluation

__all__ = ["Evaluation", "cross_evaluate", "evaluate", "find_labels", "update_comments"]
