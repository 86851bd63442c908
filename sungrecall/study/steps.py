"""A session's steps, worked out afresh from what is stored. No position is kept, so none can be lost."""

from collections.abc import Iterator
from itertools import takewhile

from sungrecall.study.blocks.base.block import Block, BlockState, Chains, Step
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store.chains import chains_of
from sungrecall.study.store.folder import Database
from sungrecall.study.store.sessions import Session, latest_range, responses_and_faults
from sungrecall.study.store.takes import first_attempts, successes


def session_blocks(db: Database, plan: StudyPlan, session: Session) -> Iterator[tuple[Block, BlockState]]:
    """The blocks that this session is given, in order, each with how far it has come."""
    responses, faults = responses_and_faults(db, session)
    outcomes, vocal_range = successes(db, session.id), latest_range(db, session)
    for name, block in plan.study.blocks_for(session.condition, session.number).items():
        melodies, pool = plan.melodies.get(name, []), block.chain_pool(name, session.condition, session.id)
        state = BlockState(
            name=name,
            settings=plan.study.settings_for(session.condition, block),
            melodies=melodies,
            seed=session.seed,
            responses=responses.get(name, {}),
            faults=faults.get(name, {}),
            successes=outcomes.get(name, {}),
            vocal_range=vocal_range,
            scores=first_attempts(db, session.id, name) if block.reads_scores else {},
            chain_pool=pool,
            chains=chains_of(db, pool, session, name, [each.name for each in melodies]) if pool else Chains(),
        )
        yield block, state


def session_steps(db: Database, plan: StudyPlan, session: Session) -> list[Step]:
    """All of them, done or not."""
    return [step for block, state in session_blocks(db, plan, session) for step in block.steps(state)]


def step_to_go_back_to(steps: list[Step]) -> Step | None:
    """The one that was done last, if it may be answered again."""
    done = list(takewhile(lambda step: step.done, steps))
    return done[-1] if done and done[-1].block.may_answer_again else None
