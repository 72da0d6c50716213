# Writes the tables of commands and options anew, from the program.
.PHONY: reference
reference: all
	page=$$(scripts/dev/command-reference $(BUILD)/zkadmin docs/reference/commands.md) && \
	    printf '%s\n' "$$page" >docs/reference/commands.md
