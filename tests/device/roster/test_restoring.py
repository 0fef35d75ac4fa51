import pytest

from tests.support.fleet import PASSPHRASE, admits, names
from trilatch import cli
from trilatch.errors import TrilatchError
from trilatch.site.administration import change_person
from trilatch.site.backup import back_up
from trilatch.site.site import Site
from trilatch.update import restoring
from trilatch.update.channel import TRUST, Trust
from trilatch_deploy.keys import ONLINE_ROLES


@pytest.fixture
def office(fleet, monkeypatch):
    monkeypatch.setenv("TRILATCH_PASSPHRASE", PASSPHRASE)
    site = fleet.door("office", ["ada", "bob"])
    fleet.add(site)
    fleet.designate(site)
    return site


def join(fleet, door):
    fleet.add(door)
    fleet.share()
    fleet.update(door)
    return door


def restore(fleet, folder):
    return cli.main(["restore", "--site", str(folder), "--replace", str(fleet.folder / "saved")])


@pytest.mark.parametrize("into", ["door", "spare"])
def test_a_restore_that_is_cut_off_before_its_poll_admits_nobody(fleet, office, monkeypatch, into):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    back_up(join(fleet, fleet.door()), fleet.folder / "saved", PASSPHRASE, "me")
    change_person(office, "ada", {"suspended": "yes"}, "me")
    fleet.share()
    monkeypatch.setattr(restoring, "check", interrupted)
    assert restore(fleet, fleet.folder / into) == 130
    with Site.open(fleet.folder / into) as restored:
        assert [admits(restored, name) for name in ("ada", "bob")] == [False, False]
        fleet.update(restored)
        assert [admits(restored, name) for name in ("ada", "bob")] == [False, True]


def test_a_backup_from_before_a_door_joined_does_not_take_it_out_of_the_fleet(fleet, office):
    back_up(door := fleet.door(people=["cy"]), fleet.folder / "saved", PASSPHRASE, "me")
    join(fleet, door)
    assert restore(fleet, door.folder) == 0
    assert {name: admits(door, name) for name in names(door)} == {"ada": True, "bob": True, "cy": False}
    with pytest.raises(TrilatchError, match="at the registrar"):
        door.remove("ada")


def test_a_restore_does_not_bring_back_trust_in_replaced_keys(fleet, office):
    back_up(door := join(fleet, fleet.door()), fleet.folder / "saved", PASSPHRASE, "me")
    before_the_theft = fleet.copy()
    with fleet.changing() as opened:
        opened.roles.replace_keys(ONLINE_ROLES)
    fleet.update(door)
    trust = door.state.get(TRUST, Trust)
    fleet.serve(before_the_theft)
    assert restore(fleet, door.folder) == 0
    assert (door.state.get(TRUST, Trust), admits(door, "ada")) == (trust, False)
