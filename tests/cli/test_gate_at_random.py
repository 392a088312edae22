"""Careless commands in a random order, after each of which nothing is lost."""

import random
import shutil
from pathlib import Path

import pytest
from PIL import Image

from guise.core.media.files.kinds import Kind, kind_of
from tests.cli.test_alter import folder_of
from tests.cli.test_gate import contents

INPUTS = ["a.png", "in", "in/a.png", "in/best", "a.png in/a.png", "pub", "pub/a.png"]
FOLDERS = ["pub/", "pub/", "in/best/", "in/", "./", "keys/", "back/"]
FILES = ["pub/a.png", "pub/b.png", "keys/k.png", "r.json", "pub/a.png.recovery", "pub.names.csv", "new.png"]
KEY = "--key-file keys/k.png"


def command(draw):
    output = draw.choice(draw.choice([FOLDERS, FOLDERS, FILES]))
    if draw.random() < 0.15:
        source, option = draw.choice(["pub", "pub/a.png"]), draw.choice(["", "--overwrite"])
        return f"restore {source} -o {output} {KEY} {option}"
    options = ["--overwrite", "--resume", "--rename", "--remove-outdated", "--preset cover"]
    options += [f"--reversible {KEY}", f"--report {draw.choice([*FILES, 'r.json', 'in/a.png'])}"]
    chosen = " ".join(option for option in options if draw.random() < 0.3)
    return f"alter {draw.choice(INPUTS)} -o {output} --jobs 1 {chosen}"


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("seed", range(2))
def test_no_command_loses_what_it_was_not_asked_to_replace(guise, seed):
    draw = random.Random(seed)
    Image.open("b.jpg").save("b.png")
    Image.open("a.png").rotate(2).save("c.png")
    folder_of(("b.png", "a.png"), ("c.png", "best/a.png"))
    guise("key new keys/k.png")
    guise("alter in a.png -o seen/")
    precious = {name: content for name, content in contents().items() if not name.startswith("seen")}
    for _ in range(30):
        if draw.random() < 0.1 and Path("pub/a.png").is_file():
            shutil.move("pub/a.png", "sent.png")
        line, before = command(draw), contents()
        kinds = {name: kind_of(Path(name)) for name in before}
        status, _, err = guise(line)
        after = contents()
        changed = {name for name in before if after.get(name) != before[name]}
        assert "unexpected" not in err and not any(".guise-" in name for name in after), line
        assert not changed & set(precious) and (status != 2 or after == before), line
        for name in changed:
            if name.endswith(".names.csv") and kinds[name] is Kind.OTHER:
                assert after[name].startswith(before[name]), line
            elif kinds[name] is Kind.RECOVERY:
                assert name.removesuffix(".recovery") in changed, line
            elif kinds[name] is not Kind.REPORT:
                assert "--overwrite" in line or "--remove-outdated" in line, line
            assert name not in after or kind_of(Path(name)) is kinds[name], line
