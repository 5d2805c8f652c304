AM_CPPFLAGS = -include config.h -I$(srcdir)/common $(CORE_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Werror -fno-math-errno
AM_LDFLAGS = -Wl,--as-needed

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
EXTRA_DIST =
CLEANFILES =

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
