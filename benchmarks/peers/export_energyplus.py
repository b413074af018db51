"""Put an exported chiller into a reference building, simulate a year, and print what the chiller did at each step.

python export_energyplus.py CHILLER.idf BUILDING WEATHER FOLDER
"""

import json
import re
import sys
from pathlib import Path

import pyenergyplus
from pyenergyplus.api import EnergyPlusAPI

DATA = Path(pyenergyplus.__file__).parent / "data"
READINGS = [
    "Evaporator Cooling Rate",
    "Evaporator Outlet Temperature",
    "Condenser Inlet Temperature",
    "Electricity Rate",
]
NODES = {"Chiller:Electric:EIR": slice(15, 19), "Chiller:Electric:ReformulatedEIR": slice(16, 20)}


def objects_of(path):
    text = re.sub("!.*", "", path.read_text(encoding="utf-8", errors="replace"))
    return [[field.strip() for field in part.split(",")] for part in text.split(";")[:-1]]


def installed(exported, building):
    """The building's first chiller is taken out, and its name and nodes become the exported one's everywhere."""
    ours, objects = objects_of(exported)[0], objects_of(building)
    theirs = next(own for own in objects if own[0] in NODES)
    names = dict(zip([theirs[1], *theirs[NODES[theirs[0]]]], [ours[1], *ours[NODES[ours[0]]]], strict=True))
    names = {old.casefold(): new for old, new in names.items()}
    kept = []
    for own in objects:
        own_air = own[0] == "OutdoorAir:Node" and own[1].casefold() in names
        if own is theirs or own_air or own[0].startswith("Output"):
            continue
        own = [names.get(field.casefold(), field) for field in own]
        own = [
            ours[0] if after == ours[1] and field in NODES else field
            for field, after in zip(own, [*own[1:], ""], strict=True)
        ]
        kept.append([*own[:4], "No", "Yes"] if own[0] == "SimulationControl" else own)
    kept += [["Output:Variable", ours[1], f"Chiller {name}", "Detailed"] for name in READINGS]
    return "".join(",\n  ".join(own) + ";\n" for own in kept) + exported.read_text(encoding="utf-8")


def main(exported, building, weather, folder):
    folder = Path(folder)
    (folder / "in.idf").write_text(installed(Path(exported), DATA / "model" / building), encoding="utf-8")
    api = EnergyPlusAPI()
    state = api.state_manager.new_state()
    api.runtime.set_console_output_status(state, False)
    arguments = ["-w", str(DATA / "weather" / weather), "-d", str(folder), str(folder / "in.idf")]
    failed = api.runtime.run_energyplus(state, arguments)
    log = (folder / "eplusout.err").read_text(encoding="utf-8", errors="replace")
    if failed:
        sys.exit(log)
    head, _, body = (folder / "eplusout.eso").read_text(encoding="utf-8").partition("End of Data Dictionary")
    codes = [re.search(rf"^(\d+),.*Chiller {name} ", head, re.M)[1] for name in READINGS]
    readings = [[float(value) for value in re.findall(rf"^{code},(.*)", body, re.M)] for code in codes]
    version, severe = re.search(r"Version (\d[\d.]*)", log)[1], log.count("** Severe")
    print(json.dumps({"version": version, "severe": severe, "readings": readings}))


if __name__ == "__main__":
    main(*sys.argv[1:])
