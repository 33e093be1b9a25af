def test_a_pasted_error_gets_its_cause(app):
    app.open("/diagnose?diagnose.symptom=tokens&image=960x540").shows("max_pixels is")
    app.choose("Model", "pixtral")
    app.fill("The other count", "Attempted to assign 1 x 2074 = 2074 multimodal tokens to 2040 placeholders")
    app.shows("One separator is counted for each of 34 rows.")
    assert app.metric("Features") == "2,074"
