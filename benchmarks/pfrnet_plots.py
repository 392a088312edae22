"""The paper's ROC curves and t-SNE plots, for the shipped PFRNet variants."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import roc_curve

from guise.core.recognition.verification import pair_scores, unit
from guise.core.suppression.attackers import logistic, rbf_svm
from guise.core.suppression.evaluation import Splits, gender_errors
from guise.core.suppression.suppressor import Suppressor

_EACH = 350  # people of each gender in a t-SNE plot; there are 366 test women


def _roc(forms: Mapping[str, Splits]) -> Figure:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    verification, *genders = plots = figure.subplots(1, 3, sharey=True)
    for name, splits in forms.items():
        test = splits.test
        genuine, impostor = pair_scores(test.templates, test.people)
        same = np.repeat([True, False], [len(genuine), len(impostor)])
        verification.semilogx(*roc_curve(same, np.concatenate([genuine, impostor]))[:2], label=name)
        for plot, attacker in zip(genders, (logistic, rbf_svm), strict=True):
            best = min(attacker(splits.train, test.templates), key=lambda row: gender_errors(test, row)[0])
            plot.plot(*roc_curve(test.female, best)[:2])
    verification.set(
        title="Verification\n(higher is better)",
        xlabel="false matches",
        ylabel="true positives",
        xlim=(1e-4, 1),
    )
    verification.legend(loc="lower right")
    for plot, title in zip(genders, ("logistic regression", "RBF SVM"), strict=True):
        plot.plot([0, 1], [0, 1], "k--", linewidth=0.8)
        plot.set(title=f"Gender, {title}\n(diagonal is best)", xlabel="men read as women")
    for plot in plots:
        plot.grid(alpha=0.3)
    return figure


def _tsne(forms: Mapping[str, Splits]) -> Figure:
    figure = Figure(figsize=(11, 3), layout="constrained")
    for plot, (name, splits) in zip(figure.subplots(1, len(forms)), forms.items(), strict=True):
        test = splits.test
        shown = test.where(test.female).thinned(_EACH) + test.where(~test.female).thinned(_EACH)
        points = TSNE(random_state=0, max_iter=500).fit_transform(unit(shown.templates))
        for label, rows in (("men", ~shown.female), ("women", shown.female)):
            plot.scatter(*points[rows].T, s=6, alpha=0.7, label=label)
        plot.set(title=name, xticks=[], yticks=[])
    figure.axes[-1].legend(markerscale=2)
    return figure


def draw(plain: Splits, suppressors: Mapping[str, Suppressor], folder: Path) -> None:
    def part(variant: str, index: int) -> Splits:
        return plain.through(lambda rows: suppressors[variant].split(rows)[index])

    forms = {"plain": plain} | {f"z_ind, {variant}": part(variant, 0) for variant in suppressors}
    folder.mkdir(parents=True, exist_ok=True)
    _roc(forms).savefig(folder / "pfrnet-roc.png", dpi=90)
    _tsne(forms | {"z_dep, paper": part("paper", 1)}).savefig(folder / "pfrnet-tsne.png", dpi=90)
