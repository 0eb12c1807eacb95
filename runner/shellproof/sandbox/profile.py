"""A profile: what the user's machine has, beyond the bare image."""

from typing import Annotated, Literal

from msgspec import Meta

from shellproof.files.types import Strict

Shell = Literal["bash", "zsh", "fish", "dash"]
DEFAULT_SHELL: Shell = "bash"


class Profile(Strict, frozen=True, kw_only=True):
    """The user's login shell, Debian packages, environment variables, and files by their path under the home folder."""

    shell: Shell | None = None
    packages: Annotated[tuple[str, ...], Meta(max_length=100)] = ()
    env: dict[str, str] = {}
    home: dict[str, str] = {}

    @property
    def image_part(self) -> "Profile":
        """What needs an image layer. The environment and the home files are put in place for each launch."""
        shell = None if self.shell == DEFAULT_SHELL else self.shell
        return Profile(shell=shell, packages=tuple(sorted(set(self.packages))))

    def overlaid(self, top: "Profile") -> "Profile":
        """This profile with `top` laid over it: packages add up, and `top` wins for a shell, a variable or a file."""
        return Profile(
            shell=top.shell or self.shell,
            packages=tuple(dict.fromkeys((*self.packages, *top.packages))),
            env=self.env | top.env,
            home=self.home | top.home,
        )

    def summary(self) -> str:
        """One line for a report."""
        parts = {
            "shell": [self.shell] if self.shell else [],
            "packages": self.packages,
            "environment": [f"{name}={value}" for name, value in self.env.items()],
            "home files": self.home,
        }
        return "; ".join(f"{title} {', '.join(items)}" for title, items in parts.items() if items)


class ProfileFile(Profile, frozen=True, kw_only=True):
    """A profile in a file of its own. docs/writing-fixtures.md explains each key."""

    format: Literal[1]


NO_PROFILE = Profile()
