"""Runs the KCL compiler from its makers' Python package, kcl-lib, which installs no command.

    kcl.py FILE [-D NAME=VALUE]... [-Y SETTINGS]    print the output, as the kcl command does
    kcl.py --verify MODULE                          check the format, lint, and run the tests
"""
import argparse
import os
import shutil
import sys
import tempfile

from kcl_lib import api

GENERATED = "api/schemas.k"


def run(kcl, file, defines, settings):
    options = {}
    if settings:
        loaded = kcl.load_settings_files(api.LoadSettingsFilesArgs(work_dir=os.getcwd(), files=[settings]))
        options = {option.key: option.value for option in loaded.kcl_options}
    options.update(define.split("=", 1) for define in defines)
    arguments = [api.Argument(name=name, value=value) for name, value in options.items()]
    result = kcl.exec_program(api.ExecProgramArgs(k_filename_list=[os.path.abspath(file)], args=arguments))
    if result.err_message:
        sys.exit(result.err_message)
    print(result.yaml_result)


def verify(kcl, module):
    unformatted = kcl.format_path(api.FormatPathArgs(path=module + "/...", dry_run=True)).changed_paths
    problems = [f"{path} needs kcl fmt" for path in unformatted if not path.endswith(GENERATED)]
    problems += kcl.lint_path(api.LintPathArgs(paths=[module + "/main.k"])).results
    cases = kcl.test(api.TestArgs(pkg_list=[module + "/..."])).info
    problems += [f"{case.name}: {case.error}" for case in cases if case.error]
    if problems or not cases:
        sys.exit("\n".join(problems) or "found no tests")
    print(f"ok: {len(cases)} KCL tests")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path")
    parser.add_argument("-D", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("-Y", metavar="SETTINGS")
    parser.add_argument("--verify", action="store_true")
    args = parser.parse_args()
    if args.verify:
        # A failing test leaves a file behind.
        with tempfile.TemporaryDirectory() as scratch:
            verify(api.API(), shutil.copytree(args.path, scratch + "/kcl"))
    else:
        run(api.API(), args.path, args.D, args.Y)
