"""The Unicode scripts of the multilingual model's training text."""

_SCRIPT_NAMES = (
    "Latin Greek Cyrillic Arabic Hebrew Devanagari Bengali Gujarati Gurmukhi Oriya Tamil Telugu "
    "Kannada Malayalam Sinhala Thai Han Hiragana Katakana Hangul"
)
SCRIPTS = _SCRIPT_NAMES.split()
