"""The debouncing of keys that are pressed before a prompt is rendered."""

from crazy_eights.client.tui.page import InputDebouncer


def filter_presses(times, rendered_at, strict=False):
    """Return the `times` at which a press is accepted."""
    debouncer, accepted = InputDebouncer(), []
    for now in times:
        if now >= rendered_at:
            debouncer.mark_rendered(rendered_at)
        if debouncer.accept_key(now, strict):
            accepted.append(now)
    return accepted


def test_debouncer_with_key_held_before_prompt_rejects_every_repeat():
    assert filter_presses([step / 30 for step in range(150)], rendered_at=1) == []


def test_debouncer_with_burst_before_prompt_accepts_only_after_reaction_time():
    assert filter_presses([0.7, 0.9, 1.1, 1.25, 1.5, 1.55], rendered_at=1) == [1.5, 1.55]


def test_debouncer_with_fast_press_rejects_it_only_if_strict():
    assert filter_presses([1.1, 1.15], rendered_at=1) == [1.1, 1.15]
    assert filter_presses([1.1, 1.5], rendered_at=1, strict=True) == [1.5]
