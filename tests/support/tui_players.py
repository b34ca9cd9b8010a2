"""Plays games in the full screen, using only the text on the screen."""

from tests.support.terminal import ENTER, encode_click

# The text that identifies each prompt, in order of precedence, and the key that answers it.
_KEYS_BY_PROMPT = {
    "Rematch": None,
    "Who won?": "n",
    "N Next hand": "n",
    "Name a suit": ENTER,
    "C Last card": "c",
    "so you pass": "p",
    "Enter again": ENTER,
    "Your turn": ENTER,
    "You owe": ENTER,
}
_CLICK_TARGETS_BY_PROMPT = {
    "N Next hand": "N Next hand",
    "C Last card": "C Last card",
    "so you pass": "P Pass",
    "Name a suit": " held",
}


def find_prompt(terminal):
    """Return the prompt that is on the screen, or None."""
    text = terminal.text
    return next((prompt for prompt in _KEYS_BY_PROMPT if prompt in text), None)


def answer_by_keyboard(terminal, prompt):
    terminal.press_keys(_KEYS_BY_PROMPT[prompt], "Rematch" if prompt == "Who won?" else None)


def answer_by_mouse(terminal, prompt):
    if prompt == "Who won?":
        terminal.press_until_changed(encode_click(*terminal.find_text(prompt)))
    else:
        # The cursor starts on a playable card, or else on the stock.
        terminal.click_text(_CLICK_TARGETS_BY_PROMPT.get(prompt, " ▲ "))


def play_game(terminal, answer_prompt=answer_by_keyboard):
    """Play until the game is over, and return the set of prompts that were answered."""
    prompts = set()
    while (prompt := terminal.wait_until(lambda: find_prompt(terminal))) != "Rematch":
        prompts.add(prompt)
        answer_prompt(terminal, prompt)
    return prompts
