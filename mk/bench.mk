# `make bench` runs every part; `make bench ONLY=growth` some; UPDATE=1 also rewrites the tables of docs/performance.md.
.PHONY: bench

bench:
	@scripts/setup bench
	@$(SUBMAKE) -s all $(BUILD)/bare-read
	@scripts/dev/bench --build $(BUILD) $(if $(UPDATE),--update docs/performance.md) $(ONLY)

$(BUILD)/bare-read: $(call objects,scripts/dev/benchmark/bare_read.c)
	$(LINK) -o $@ $^ $(ZOOKEEPER_LIBRARY) $(if $(OWN_CLIENT),-lsasl2 -lssl -lcrypto) -lm $(LDLIBS)
