# The generator. The Makefile includes this.

GEN_BACK_END := $(wildcard gen/*.c)

# Generated workloads hold other people's code, so its warnings are not ours. Neither compiler may
# fuse a multiplication with an addition: that keeps the device's arithmetic equal to the original's.
GENERATED := $(patsubst %_original.c,$(BUILD)/obj/%,$(filter %_original.c,$(WORKLOAD_SOURCES)))
$(GENERATED:=_original.o): C_FLAGS += -std=gnu11 -ffp-contract=off -fno-strict-aliasing -w
$(GENERATED:=.emulated.o): EMULATED_FLAGS += -w
$(GENERATED:=.gpu.o): NVCC_FLAGS += --fmad=false -w
