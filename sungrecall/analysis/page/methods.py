"""The methods paragraph. Each sentence is written only if it is true of this run, and so is each reference."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from scoring.measures.matching import NoteScores
from scoring.notes import MS_PER_SECOND
from sungrecall.analysis.agreement import Icc
from sungrecall.analysis.model.censoring import CEILING, FLOOR
from sungrecall.analysis.model.design import PAIR
from sungrecall.analysis.model.sample import CONDITION, IN_TIME, MELODY, PARTICIPANT
from sungrecall.analysis.model.study_model import StudyModel
from sungrecall.analysis.raters import RaterAgreement
from sungrecall.analysis.selection import SHARES
from sungrecall.analysis.study import Findings
from sungrecall.analysis.table import RULES, RULES_OF_MATCHING, Scoring
from sungrecall.report.places import listed
from sungrecall.trial.fields import FIELDS
from sungrecall.version import __version__

REFERENCES = {
    "Baayen et al., 2008": "Baayen, R. H., Davidson, D. J., & Bates, D. M. (2008). Mixed-effects modeling with crossed "
    "random effects for subjects and items. Journal of Memory and Language, 59(4), 390–412.",
    "Gilmour et al., 1995": "Gilmour, A. R., Thompson, R., & Cullis, B. R. (1995). Average information REML: An "
    "efficient algorithm for variance parameter estimation in linear mixed models. Biometrics, 51(4), 1440–1450.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics, 6(2), 65–70.",
    "Minka, 2001": "Minka, T. P. (2001). Expectation propagation for approximate Bayesian inference. Proceedings of "
    "the Conference on Uncertainty in Artificial Intelligence. arXiv:1301.2294.",
    "Pfordresher et al., 2010": "Pfordresher, P. Q., Brown, S., Meier, K. M., Belyk, M., & Liotti, M. (2010). "
    "Imprecise singing is widespread. The Journal of the Acoustical Society of America, 128(4), 2182–2190.",
    "Prasad & Rao, 1990": "Prasad, N. G. N., & Rao, J. N. K. (1990). The estimation of the mean squared error of "
    "small-area estimators. Journal of the American Statistical Association, 85(409), 163–171.",
    "Satterthwaite, 1946": "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance "
    "components. Biometrics Bulletin, 2(6), 110–114.",
    "Shrout & Fleiss, 1979": "Shrout, P. E., & Fleiss, J. L. (1979). Intraclass correlations: Uses in assessing rater "
    "reliability. Psychological Bulletin, 86(2), 420–428.",
    "Silas et al., 2023": "Silas, S., Müllensiefen, D., & Kopiez, R. (2023). Singing Ability Assessment: Development "
    "and validation of a singing test based on item response theory and a general open-source software environment for "
    "singing data. Behavior Research Methods. https://doi.org/10.3758/s13428-023-02188-0",
    "Tobin, 1958": "Tobin, J. (1958). Estimation of relationships for limited dependent variables. Econometrica, "
    "26(1), 24–36.",
    "Westfall et al., 2014": "Westfall, J., Kenny, D. A., & Judd, C. M. (2014). Statistical power and optimal design "
    "in experiments in which samples of participants respond to samples of stimuli. Journal of Experimental "
    "Psychology: General, 143(5), 2020–2045.",
}
SOFTWARE = f"The sungrecall authors. sungrecall (Version {__version__}) [Computer software]."
KEYS = {
    (True, True): "in any key",
    (True, False): "in any key near the one that was played",
    (False, True): "in the key that was played, in any octave",
    (False, False): "in the key and the octave that were played",
}
"""By whether another key, and another octave, were allowed."""
TRACKERS = {"sungrecall": "its own", "swiftf0": "the SwiftF0", "pyin": "the pYIN"}


def methods(findings: Findings) -> str:
    sentences = [*_scoring(findings), *_trials(findings)]
    if findings.model:
        sentences += [*_model(findings.model), *_inference(findings, findings.model)]
    if findings.notes.singers:
        sentences.append(
            "Bias and precision of notes and intervals were pooled over each singer's takes, after the distinctions "
            "of Pfordresher et al. (2010)."
        )
    if findings.agreement:
        sentences += _raters(findings.agreement, findings.measure)
    return " ".join(sentences)


def references(paragraph: str) -> list[str]:
    cited = re.sub(r" \((\d{4})\)", r", \1", paragraph)
    return sorted([SOFTWARE, *(entry for citation, entry in REFERENCES.items() if citation in cited)])


def _scoring(findings: Findings) -> Iterator[str]:
    trials, measure = findings.selection.kept, findings.measure
    scorings = {trial.scoring for trial in trials if trial.scoring}
    if not scorings:
        yield f"The scores were taken as given, from the column {measure} of the table."
        return
    versions, profiles = (sorted({getattr(each, name) for each in scorings}) for name in ("version", "profile"))
    trackers = sorted({TRACKERS.get(each.tracker, f"the {each.tracker}") for each in scorings if each.tracker})
    heard = f", with {listed(trackers)} pitch tracker{'s' * (len(trackers) > 1)}," if trackers else ""
    yield (
        f"Takes were scored by sungrecall {listed(versions)} (judging {findings.judging}){heard} "
        f"under the {listed(profiles)} profile{'s' * (len(profiles) > 1)}."
    )
    yield from _rules(scorings, measure)
    if not any(each.partial for each in scorings):
        yield "The whole melody was scored, so notes that a partial recall did not reach counted as missed."
    counts = {
        "only the stretch of the melody that was attempted was scored": sum(
            bool(trial.scoring and trial.scoring.partial) for trial in trials
        ),
        "notes or a pitch track were given in the place of a recording": sum(
            bool(trial.scoring and not trial.scoring.tracker and "no_singing" not in trial.flags) for trial in trials
        ),
        "the experimenter corrected the notes": sum(trial.corrected for trial in trials),
    }
    for what, count in counts.items():
        if count:
            yield f"In {'every take' if count == len(trials) else f'{count:,} of the takes'}, {what}."
    if measure in SHARES and any(trial.attempted for trial in trials):
        yield "A partial recall that was shorter than the median for its melody had its score lowered in proportion."
    if measure in SHARES and (silent := sum("no_singing" in trial.flags for trial in trials)):
        yield f"In {silent:,} of the takes nothing was sung, which scored 0."
    if measure == "correctness":
        yield (
            "The measure was correctness: the mean credit of the target's notes and of any added ones, which falls "
            "with errors of pitch and timing, times the recall's likeness to the melody, which is near 0 by chance."
        )
    else:
        meaning = FIELDS[measure].meaning if measure in FIELDS else ""
        yield f"The measure was {measure}{': ' + meaning[0].lower() + meaning[1:] if meaning else '.'}"


def _rules(scorings: set[Scoring], measure: str) -> Iterator[str]:
    rules = [dict(each.rules) for each in scorings]

    def said(name: str, words: Callable[[Any], str] = "{:g}".format) -> str:
        return " or ".join(dict.fromkeys(map(words, sorted({each[name] for each in rules if name in each}))))

    def in_ms(seconds: float) -> str:
        return f"{MS_PER_SECOND * seconds:g}"

    if not all(each.keys() >= {*RULES, *RULES_OF_MATCHING} for each in rules):
        return
    keys = sorted({KEYS[bool(each["allow_other_key"]), bool(each["allow_other_octave"])] for each in rules})
    yield (
        f"Sung notes were aligned with the target's, {' or '.join(keys)}{', as each trial asked' * (len(keys) > 1)}. "
        f"A note was right within {said('pitch_tolerance')} cents and {said('timing_tolerance', in_ms)} ms, "
        "with a small allowance for the error of measuring it, "
        + ("on the target's clock." if all(each.mode == "along" for each in scorings) else "at the singer's own tempo.")
    )
    if measure.removeprefix("fitted_") in NoteScores.__annotations__:
        yield (
            f"For {measure}, notes were matched {said('matching', str)}, with onsets within "
            f"{said('onset_tolerance', in_ms)} ms, and offsets within {said('offset_tolerance', in_ms)} ms or "
            f"{said('offset_ratio', '{:.0%}'.format)} of the note."
        )


def _trials(findings: Findings) -> Iterator[str]:
    sample, left_out = findings.sample, findings.selection.left_out
    people = f"{len(sample.people):,} participant{'s' * (len(sample.people) > 1)}"
    melodies = (
        f" on {len(sample.melodies):,} melod{'ies' if len(sample.melodies) > 1 else 'y'}" if sample.melodies else ""
    )
    if findings.judging:
        yield ("By rule, practice and takes with a technical fault, such as clipping or a dropout, were excluded.")
        if not any(trial.exclusion for trial in findings.table.trials):
            yield "No take was excluded for its score."
    if left_out:
        reasons = listed([f"{count:,} {reason}" for reason, count in left_out.items()])
        yield f"Of {len(findings.table.trials):,} trials, we left out {reasons}."
    yield (
        f"{'That left' if left_out else 'We used all'} {len(sample.scores):,} trials by {people}{melodies}"
        f"{_blocks(findings)}."
    )


def _raters(found: RaterAgreement, measure: str) -> Iterator[str]:
    def stated(figures: dict[str, Icc]) -> str:
        return listed(
            [f"{name} = {icc.estimate:.2f}, 95% CI [{icc.low:.2f}, {icc.high:.2f}]" for name, icc in figures.items()]
        )

    raters, (lowest, highest) = len(found.raters), found.scale
    yield (
        f"{raters} rater{'s' * (raters > 1)}, blind to the participant, the condition and the score, rated a random "
        f"sample of {len(found.scores):,} takes from {lowest:g} to {highest:g}, in an order of their own. Agreement "
        "was measured by intraclass correlations (Shrout & Fleiss, 1979)."
    )
    if found.among_raters:
        yield f"Among the raters, {stated(found.among_raters)}."
    if found.with_score:
        how = "laid linearly on their scale" if found.is_rescaled else "given the spread of their ratings"
        yield f"Between their mean and {measure}, {how}, {stated(found.with_score)}."


def _blocks(findings: Findings) -> str:
    blocks = list(filter(None, dict.fromkeys(trial.block or trial.kind for trial in findings.selection.kept)))
    return f", pooled over the blocks {listed(blocks)}" if len(blocks) > 1 else ""


def _model(model: StudyModel) -> Iterator[str]:
    sample = model.sample
    effects = "crossed random intercepts for participants and melodies (Baayen et al., 2008)"
    if not sample.melodies:
        effects = "a random intercept for each participant, as Silas et al. (2023) did"
    yield f"With sungrecall {__version__}, we fitted a linear mixed model with {effects}."
    fixed = [*sample.features, *model.fixed.factors]
    fixed += [f"{CONDITION} × {name}" for name in IN_TIME if model.fixed.interacts(CONDITION, name)]
    if fixed:
        yield f"Its fixed {'effects were' if len(fixed) > 1 else 'effect was'} {listed(fixed)}."
    if further := [name for name in model.design.term_names if name not in (PARTICIPANT, MELODY)]:
        named = sorted(further, key=lambda name: name != PAIR)
        terms = listed([name.replace(":", " × ") for name in named])
        yield f"Independent random effects of {terms} allowed for the repeated measures."
    if patterned := sorted({column.pattern_of for column in model.fixed.columns if column.pattern_of}):
        whose = listed([f"{name}'s" for name in patterned])
        why = "followed people's earlier scores" if model.assignment.adaptive else "differed between people"
        yield (
            f"As the choice of melodies {why}, each "
            f"{whose} place on the leading axes of a correspondence analysis of "
            "who sang what was a further covariate."
        )
    yield "Variances were estimated by restricted maximum likelihood (Gilmour et al., 1995)."
    counts = {bound: int(np.sum(sample.scores == bound)) for bound in (FLOOR, CEILING)}
    if sample.bounded and any(counts.values()):
        at_bounds = listed([f"{bound:g} (n = {count:,})" for bound, count in counts.items() if count])
        yield (
            f"Scores of {at_bounds} were treated as censored (Tobin, 1958), by expectation propagation (Minka, 2001), "
            "so estimates are on a latent scale that may pass 0 and 1."
        )


def _inference(findings: Findings, model: StudyModel) -> Iterator[str]:
    difficulty = (
        ", and difficulty is how far a melody's scores fall below that melody's" if model.sample.melodies else ""
    )
    yield f"Ability is a participant's predicted score on the study's average melody{difficulty}."
    yield "Their standard errors allow for the variances being estimated, after Prasad & Rao (1990)."
    yield (
        "The reliability of the abilities, one less their error variance over their true variance, was "
        f"{model.reliability:.2f}."
    )
    if len(model.coefficients) > 1:
        yield "Intervals of fixed effects are t intervals with approximate degrees of freedom (Satterthwaite, 1946)."
    conditions = model.fixed.factors.get(CONDITION)
    if conditions and model.sample.people.decides(conditions.codes):
        yield "In comparing the conditions, each one's participants were allowed a variance of their own."
    if findings.comparisons:
        yield "Each effect size d is a difference over the root of the sum of the variances (Westfall et al., 2014)."
    for each in findings.comparisons:
        if each.held_at:
            yield f"{each.factor.capitalize()}s were compared at {each.held_at}."
    if any(len(each.differences) > 1 or len(each.gains) > 1 for each in findings.comparisons):
        yield "The p values within each comparison were adjusted for their number (Holm, 1979)."
