# Installing, uninstalling, and the source tarball.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

INSTALL_SETTINGS := BUILD VERSION MAJOR DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR LIBRARIES \
	PUBLIC_HEADERS MANUAL EXAMPLE_PROGRAMS JANSSON_LIBS OPENMP_LIBS MPI_PACKAGE
install uninstall: private PUBLIC_HEADERS = $(filter-out $(NOT_INSTALLED),$(wildcard include/kpick/*))
MANUAL = README.md CHANGELOG.md LICENSE $(wildcard docs/* examples/*.c examples/*.py examples/*/*)
quoted = '$(subst ','\'',$(1))'
RUN_INSTALL = $(foreach name,$(INSTALL_SETTINGS),$(name)=$(call quoted,$($(name)))) \
	sh src/package/install

.PHONY: install uninstall dist
install: all
	@$(RUN_INSTALL)

uninstall:
	@$(RUN_INSTALL) --remove

DISTRIBUTED := CHANGELOG.md LICENSE Makefile README.md bench docs examples impls include python src \
	tests CMakeLists.txt MANIFEST.in pyproject.toml setup.py .ci .clang-format .clang-tidy
dist:
	@mkdir -p $(BUILD) && tar -czf $(BUILD)/kpick-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
		--numeric-owner --exclude=__pycache__ --transform='s,^,kpick-$(VERSION)/,S' $(DISTRIBUTED)
	@echo $(BUILD)/kpick-$(VERSION).tar.gz
