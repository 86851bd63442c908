from benchmarks.planted_errors import run


def test_mistakes_are_named_through_audio():
    """A few takes of the benchmark, one in each way of singing."""
    right, total = run(takes=6, seed=0)
    assert right["wrong"] + right["missed"] + right["extra"] >= 17
    assert right["correct"] >= 0.95 * total["correct"]
