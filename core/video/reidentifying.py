"""Saying who a camera's face is, with no later frame to go by, and whether it is surely someone spared."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from guise.core.domain.arrays import Array
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.clustering import fair_bar
from guise.core.schemes.sparing import spare_bar
from guise.core.video.gallery import Gallery, Identity
from guise.core.video.linking import LONGEST_HAND, unit
from guise.core.video.tracks import CHANGED

_HESITATION = 0.4  # seconds for which a face stays covered if it may be someone who was just lost


@dataclass(eq=False)
class TrackIdentity:
    """Who one track shows. It is `broken` if the face has been out of clear sight since it was recognised."""

    began: float
    person: Identity | None = None
    template: Array | None = None
    """The latest."""
    broken: bool = True
    jumped: bool = False
    reference: Array | None = None
    """The template of the person to spare whom it shows."""
    _spared: Array | None = None
    """The sum of its templates since it was taken for that person, less those that had changed."""
    _hesitating_since: float | None = None

    def _hesitates(self, now: float, seconds: float) -> bool:
        """Whether to go on waiting for the recogniser to know the face, which it is asked in each frame."""
        self.broken = True
        self._hesitating_since = now if self._hesitating_since is None else self._hesitating_since
        return now - self._hesitating_since < seconds

    def identify(
        self,
        template: Array,
        now: float,
        gallery: Gallery,
        others: Collection["TrackIdentity"],
        *,
        changed: bool,
    ) -> bool:
        """False while it is too soon to say. A face that has `changed` looks unlike its last thumbnail."""
        elsewhere = [other.person for other in others if other.person and not other.broken]
        known, matcher = self.person if self.person not in elsewhere else None, gallery.matcher
        person = gallery.recognise(template, now, elsewhere, None if self.jumped else known)
        if known and not self.jumped and (person is None or not self.broken):
            # An unbroken track outweighs the recogniser, unless that is sure of someone else.
            lost = known.similarity(template) < matcher.catch_threshold
            person = person if person and lost and person.similarity(template) >= fair_bar(matcher) else known
        # A track's first views, as in a fade, are too poor to tell a hand by.
        if (changed or self.broken) and now - self.began > _HESITATION and known and person is known:
            least = matcher.threshold if self._hesitating_since is None else CHANGED
            if known.similarity(template) < least and self._hesitates(now, LONGEST_HAND):
                return False  # the mesh may sit on a hand, which must not shape their new face
        if person is None and gallery.expected(now, elsewhere) and self._hesitates(now, _HESITATION):
            return False
        self.person = person or gallery.add(template, now)
        self.broken, self.jumped, self._hesitating_since = False, False, None
        return True

    def match(
        self,
        template: Array,
        references: Sequence[Array],
        others: Collection["TrackIdentity"],
        matcher: Matcher,
    ) -> None:
        """Note the reference that the face is taken for. None is taken for two faces at once.

        Less likeness will do to go on sparing, while each frame's face is the one of the frame before, and
        the one spared so far: a dissolve turns it into another by degrees.
        """
        last, self.template, before = self.template, template, self.reference
        unbroken = last is not None and template @ last >= spare_bar(matcher)
        likeness = 0 if self._spared is None else template @ unit(self._spared)
        kept = before if unbroken and likeness >= fair_bar(matcher) else None
        self.reference = next(
            (
                each
                for each in references
                if not any(each is other.reference for other in others)
                and template @ each >= (fair_bar(matcher, -1) if each is kept else spare_bar(matcher))
            ),
            None,
        )
        if self._spared is None or self.reference is not before:
            self._spared = template
        elif likeness >= CHANGED:
            self._spared = self._spared + template
