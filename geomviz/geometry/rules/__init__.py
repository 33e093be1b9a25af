"""The rules that recipes are made of. Only they hold size arithmetic, in upstream's float order."""
