import late_kill
import spooling

from shellproof.guest import api


class Correct(api.Adapter):
    def __new__(cls, launch):
        return {"late-kill": late_kill.LateKill, "spooling": spooling.Spooling}[launch.mode](launch)
