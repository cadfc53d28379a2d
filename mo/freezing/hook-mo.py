"""Extractors, actions and the public names are imported on first use, which PyInstaller cannot see."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

hiddenimports = collect_submodules("mo", filter=lambda name: not name.startswith("mo.freezing"))
datas = collect_data_files("mo", includes=["report/templates/*"])
