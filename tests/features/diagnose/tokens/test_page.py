import pytest


def test_a_pasted_error_gets_its_cause(app):
    app.open("/diagnose?diagnose.symptom=tokens&image=960x540").shows("max_pixels is")
    app.choose("Model", "pixtral")
    app.fill(
        "The error message", "Attempted to assign 1 x 2074 = 2074 multimodal tokens to 2040 placeholders"
    )
    app.shows("One separator is counted for each of 34 rows.")
    assert app.metric("Features") == "2,074"


@pytest.mark.slow
def test_a_long_log_is_kept_whole_and_needs_no_size(app):
    app.open("/diagnose?diagnose.symptom=tokens").shows("max_pixels is")
    log = "cutoff_len: 3000\n" + "INFO loading shard\n" * 300 + "do not match, tokens: 2985, features: 7001"
    app.fill("The error message", log)
    app.shows("which fits cutoff_len of 3,000")
    assert app.page.get_by_role("textbox", name="The error message").input_value() == log
    assert app.page.get_by_text("Neither count").count() == 0
