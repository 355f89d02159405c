# Short names for the CMake presets, which also work without this file. `make help` lists them.

JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
CMAKE_ARGS ?=
BENCH_PYTHON ?= python3
FUZZ_SECONDS ?= 120
PREFIX ?= /usr/local

# CMake reads these variables only for a new build folder, so an existing one keeps its tools.
found = $(shell command -v $(1))
cmake = $(if $(call found,ninja),CMAKE_GENERATOR="$(or $(CMAKE_GENERATOR),Ninja)") \
	CMAKE_CXX_COMPILER_LAUNCHER="$(or $(CMAKE_CXX_COMPILER_LAUNCHER),$(call found,ccache))" cmake
# The variables of this make would mislead the one that CMake starts.
cmake_build = env -u MAKEFLAGS -u MAKELEVEL cmake --build --parallel $(JOBS) --preset
ctest = ctest --parallel $(JOBS) --progress --preset
python = $(shell [ -x build/venv/bin/python ] && echo build/venv/bin/python || echo python3)
tidy = run-clang-tidy -quiet -j $(JOBS)
# Runs a script on one thread, if BENCH_PYTHON has the package that it needs.
bench_with = @if $(BENCH_PYTHON) -c 'import $(1)' 2>/dev/null; then \
	$(cmake_build) default --target tcgen05_python && \
	PYTHONPATH=build/python OMP_NUM_THREADS=1 $(BENCH_PYTHON) $(2); \
	else echo "Left out: $(2), which needs $(1) in BENCH_PYTHON"; fi
folders = $(wildcard apps examples hardware_validation include models python src tb)
sources = $(shell find $(folders) -name '*.h' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu*')

.PHONY: build bench cosim rtl-golden demo fuzz install linux platform test test-full sanitize \
	lint check-format tidy analyse format test-builds check-includes venv ruff mypy lint-rtl clean \
	help configure
# Packages must be there before CMake looks for them. Each recipe is parallel in itself.
.NOTPARALLEL:

build: configure ## Build everything into build/. Never installs a package
	$(cmake_build) default

install: packages-build ## Install the libraries and the program, from build-install/
	$(cmake) -B build-install -DTCGEN05_TESTS=OFF -DTCGEN05_EXAMPLES=OFF -DTCGEN05_PYTHON=OFF \
		-DTCGEN05_CUDA=OFF $(CMAKE_ARGS)
	env -u MAKEFLAGS -u MAKELEVEL cmake --build build-install --parallel $(JOBS)
	cmake --install build-install --prefix $(PREFIX)

demo: packages-build configure ## Replay the golden set through the TLM module
	$(cmake_build) default --target tcgen05_cli
	build/bin/tcgen05 validate

platform: packages-build packages-platform configure ## Run RISC-V firmware on the accelerator
	$(cmake_build) default --target example_platform
	build/bin/example_platform build/examples/platform/firmware.bin

linux: packages-build packages-linux configure ## Boot Linux in QEMU, with the accelerator on PCI
	$(if $(NO_INSTALL),,sh examples/linux/fetch_packages.sh build/linux/debian)
	$(cmake_build) default --target example_linux example_linux_network
	sh examples/linux/build_guest.sh build/linux/debian build/bin/example_linux_network build/linux
	build/bin/example_linux build/linux/debian/vmlinuz build/linux/initramfs.cpio

cosim: packages-build packages-cosim tool-verilator venv configure ## Check the RTL in each kind of testbench
	$(cmake_build) default --target tb_cosim
	$(ctest) full --tests-regex '^(Cosim|SlowUvm)'
	@cat build/left_out.txt

rtl-golden: packages-build packages-cosim configure ## Replay the golden set through the reference RTL
	$(cmake_build) default --target rtl_golden
	@build/tb/bin/rtl_golden

# Pass or fail, a run ends with what CMake left out and pytest skipped. CTest lists its own skips.
run_tests = $(ctest) $(1); status=$$?; cat build/left_out.txt; \
	sed -n 's/^SKIPPED /Skipped: /p' build/Testing/Temporary/LastTest.log; exit $$status

test: packages-build venv build ## Run the tests
	@$(call run_tests,default)
	@echo 'Left out: the slow tests, which `make test-full` runs'

test-full: packages-build packages-cosim tool-verilator tool-yosys venv build ## Run the slow tests too
	@$(call run_tests,full)

bench: packages-build packages-bench configure ## Measure speed; writes build/bench.json
	$(cmake_build) default --target tcgen05_bench
	build/bin/tcgen05-bench --benchmark_out=build/bench.json $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,$(call bench_with,transformers,examples/language_model/speed.py))
	$(if $(BENCH_ARGS),,$(call bench_with,mmasim,tb/bench/mmasim_rate.py))

sanitize: packages-build ## Run the tests under ASan and UBSan, in build-sanitize/
	$(cmake) --preset sanitize $(CMAKE_ARGS)
	$(cmake_build) sanitize
	$(ctest) sanitize

fuzz: packages-build packages-fuzz ## Fuzz every reader under ASan and UBSan, in build-fuzz/
	$(cmake) --preset fuzz $(CMAKE_ARGS)
	$(cmake_build) fuzz
	sh tb/fuzz/run.sh build-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-builds: packages-build packages-builds ## Try other compilers, TSan, aarch64, CUDA 12 and other fmt
	JOBS=$(JOBS) env -u MAKEFLAGS -u MAKELEVEL sh tb/builds/compare.sh build/builds $(BUILDS)

lint: check-format check-includes ruff lint-rtl mypy tidy ## Run the linters, the quickest first

check-includes:
	python3 cmake/check_includes.py

lint-rtl: packages-cosim
	verilator --lint-only -Wall -y examples/rtl dot_pkg.sv dot_unit.sv
	verilator --lint-only -Wall --timing -y examples/rtl --top-module dot_testbench \
		include/tcgen05/tcgen05_pkg.sv dot_pkg.sv tb/rtl/dot_testbench.sv
	verilator --lint-only -Wall --top-module tcgen05_lockstep_pkg \
		include/tcgen05/tcgen05_pkg.sv include/tcgen05/tcgen05_lockstep_pkg.sv

ruff: venv
	$(python) -m ruff check .
	$(python) -m ruff format --check .

# mypy reads the packages as built, with the stub that is generated from the extension.
mypy: packages-build venv configure
	$(cmake_build) default --target tcgen05_python
	$(python) -m mypy build/python/tcgen05 build/python/tcgen05_model $(shell find cmake examples tb/docs -name '*.py')

check-format: packages-lint
	@clang-format --dry-run --Werror $(sources)

# Most checks spend their time in system headers, so each target is checked as one unity batch. In
# a batch, -Wshadow would take one file's constant for a name that another file's variable hides.
# Parsing only the templates that are used saves a fifth of the time; `analyse` parses them all.
# The Linux module is left out, since it needs a kernel's headers.
tidy: packages-build packages-lint venv ## Run clang-tidy on all code, without the static analyser
	$(cmake) --preset tidy $(CMAKE_ARGS)
	$(tidy) -p build-tidy '-checks=-clang-analyzer-*' -extra-arg=-Wno-shadow \
		-extra-arg=-fdelayed-template-parsing
	clang-tidy -quiet examples/platform/firmware/*.c -- --target=riscv64 -ffreestanding -Iinclude
	clang-tidy -quiet $(filter-out %_pci.c,$(wildcard examples/linux/guest/*.c)) -- -Iinclude

# The analyser and a few checks, such as that for an unused `using`, skip the files in a batch.
analyse: packages-build packages-lint venv ## Run clang-tidy file by file, with the static analyser
	$(cmake) --preset analyse $(CMAKE_ARGS)
	$(tidy) -p build-analyse $(FILES)

format: packages-lint venv ## Reformat all code
	@clang-format -i $(sources)
	@$(python) -m ruff format --quiet .

venv: ## Install the Python tools into build/venv
	@$(if $(NO_INSTALL),:,sh cmake/make_venv.sh build/venv)

clean: ## Remove the build folders
	rm -rf build $(addprefix build-,analyse debug fuzz install sanitize tidy)

help: ## Print this
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo "  JOBS=N          Parallel jobs (now $(JOBS))"
	@echo "  CMAKE_ARGS=...  Options for CMake, such as -DTCGEN05_SYSTEMC=OFF"
	@echo "  PREFIX=...      Where to install (now $(PREFIX))"
	@echo "  BUILDS=...      Which builds test-builds tries, such as 'gcc-release tsan'"
	@echo "  FILES=...       Which paths analyse checks, such as src/gemm; all by default"
	@echo "  BENCH_ARGS=...  Options for the benchmark, such as --benchmark_filter=dense/"
	@echo "  FUZZ_SECONDS=N  For each fuzz target (now $(FUZZ_SECONDS))"
	@echo "  FUZZ_TARGETS=.. Which to run, such as 'npy mlir'; all by default"
	@echo "  NO_INSTALL=1    Do not install missing Debian, Ubuntu, Python or conda-forge packages"

configure:
	$(cmake) --preset default $(CMAKE_ARGS)

# The sets are a table in the script.
packages-%:
	@$(if $(NO_INSTALL),:,sh cmake/install_packages.sh $*)

tool-%:
	@$(if $(NO_INSTALL),:,sh cmake/new_tool.sh install $*)
