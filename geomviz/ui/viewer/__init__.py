"""The viewer: pictures stay in the browser, and each change sends only matplotlib's overlay."""
