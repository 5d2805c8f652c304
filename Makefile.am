# One non-recursive makefile: each folder lists its files in its own module.am.

AM_CPPFLAGS = -include config.h -I$(srcdir)/common $(CORE_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wformat-security $(WERROR) $(GUARD_FLAGS) \
	-fno-math-errno -fno-trapping-math -fopenmp-simd -Wno-pass-failed -ffp-contract=off $(FILE_CFLAGS)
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
libunit_a_SOURCES = tests/unit/main.c tests/unit/replies.h tests/unit/unit.h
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
include common/alert/module.am
include common/combine/module.am
include common/signal/module.am
include common/gossip/module.am
include common/input/module.am
include common/formula/module.am
include common/row/module.am
include common/units/module.am
include common/config/module.am
include common/node/module.am
include common/result/module.am
include common/report/module.am
include common/trace/module.am
include common/page/module.am
include daemon/diffestd/module.am
include daemon/diffestctl/module.am
include daemon/diffest-sim/module.am
include systemd/module.am
include tests/module.am

EXTRA_DIST += .ci .clang-format .clang-tidy .flake8 pyproject.toml bootstrap LICENSE \
	debian demo $(DOCUMENTS)

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

# The manual and the examples keep their layout, so that links between them hold.
pkgsysconfdir = $(sysconfdir)/diffestd
DOCUMENTS = README.md CHANGELOG.md docs conf
INSTALLED_CONFIG = $(DESTDIR)$(pkgsysconfdir)/diffestd.yaml

install-data-local:
	cd $(srcdir) && find $(DOCUMENTS) -type f | while read -r file; do \
		install -D -m 644 "$$file" "$(DESTDIR)$(docdir)/$$file" || exit; done
	test -e "$(INSTALLED_CONFIG)" || \
		install -D -m 644 $(srcdir)/conf/diffestd.yaml "$(INSTALLED_CONFIG)"

# A configuration that has been edited is neither replaced nor removed.
uninstall-local:
	cd $(srcdir) && find $(DOCUMENTS) -type f -exec rm -f "$(DESTDIR)$(docdir)/{}" \;
	! cmp -s $(srcdir)/conf/diffestd.yaml "$(INSTALLED_CONFIG)" || rm "$(INSTALLED_CONFIG)"
