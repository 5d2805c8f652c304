# One non-recursive makefile: each folder lists its files in its own module.am.

AM_CPPFLAGS = -include config.h -I$(srcdir)/common $(CORE_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wformat-security $(WERROR) $(GUARD_FLAGS) \
	-fno-math-errno -ffp-contract=off $(FILE_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro -Wl,-z,now
ARFLAGS = cr

# Only the vector kernel may fuse multiply and add. Elsewhere x86 and ARM round alike.
%kernel.o: FILE_CFLAGS = -ffp-contract=fast -Wno-psabi

noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
CORE = libcore.a $(CORE_LIBS)
UNIT = libunit.a $(CORE) $(CHECK_LIBS)

bin_PROGRAMS =
sbin_PROGRAMS =
check_LIBRARIES = libunit.a
libunit_a_SOURCES = tests/unit/main.c tests/unit/unit.h
check_PROGRAMS =
TESTS = $(check_PROGRAMS)
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
dist_man_MANS =
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA =

include common/base/module.am
include common/math/module.am
include common/family/module.am
include common/model/module.am
include common/combine/module.am
include common/gossip/module.am
include common/input/module.am
include common/config/module.am
include common/node/module.am
include daemon/diffestd/module.am
include daemon/diffestctl/module.am
include daemon/diffest-sim/module.am
include tests/module.am

EXTRA_DIST += .clang-format .clang-tidy .flake8 pyproject.toml LICENSE

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
