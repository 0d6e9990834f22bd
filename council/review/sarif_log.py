"""The part of SARIF 2.1.0 that council reads, with the standard's defaults."""

from typing import Any, Literal, TypeVar

from msgspec import Struct, field

Level = Literal["error", "warning", "note", "none"]
T = TypeVar("T")


class _Object(Struct, frozen=True, rename="camel"):
    pass


class Message(_Object, frozen=True):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: tuple[str, ...] = ()


class Artifact(_Object, frozen=True):
    uri: str = ""
    uri_base_id: str | None = None
    index: int = -1


class Region(_Object, frozen=True):
    start_line: int | None = None
    end_line: int | None = None
    end_column: int | None = None


class Physical(_Object, frozen=True):
    artifact_location: Artifact = Artifact()
    region: Region = Region()


class Location(_Object, frozen=True):
    physical_location: Physical = Physical()


class Configuration(_Object, frozen=True):
    level: Level = "warning"


class Rule(_Object, frozen=True):
    id: str = ""
    short_description: Message = Message()
    full_description: Message = Message()
    help_uri: str | None = None
    message_strings: dict[str, Message] = {}
    default_configuration: Configuration = Configuration()
    properties: dict[str, Any] = {}


class Reference(_Object, frozen=True):
    id: str = ""
    index: int = -1


class Fix(_Object, frozen=True):
    description: Message = Message()


class Result(_Object, frozen=True):
    message: Message
    rule_id: str | None = None
    rule_index: int = -1
    rule: Reference = Reference()
    kind: str = "fail"
    level: Level | None = None
    locations: tuple[Location, ...] = ()
    fixes: tuple[Fix, ...] = ()
    properties: dict[str, Any] = {}


class Notification(_Object, frozen=True):
    level: Level = "warning"
    message: Message = Message()
    locations: tuple[Location, ...] = ()


class Invocation(_Object, frozen=True):
    execution_successful: bool = True
    tool_execution_notifications: tuple[Notification, ...] = ()
    tool_configuration_notifications: tuple[Notification, ...] = ()

    @property
    def notifications(self) -> tuple[Notification, ...]:
        return self.tool_execution_notifications + self.tool_configuration_notifications


class Component(_Object, frozen=True):
    name: str = "The analyzer"
    rules: tuple[Rule, ...] = ()


class Tool(_Object, frozen=True):
    driver: Component = Component()
    extensions: tuple[Component, ...] = ()


class Listed(_Object, frozen=True):
    location: Artifact = Artifact()


class Run(_Object, frozen=True):
    tool: Tool = Tool()
    results: tuple[Result, ...] | None = None
    invocations: tuple[Invocation, ...] = ()
    artifacts: tuple[Listed, ...] = ()
    bases: dict[str, Artifact] = field(default={}, name="originalUriBaseIds")

    def rule_of(self, result: Result) -> Rule:
        name = result.rule_id or result.rule.id
        rules = (rule for part in (self.tool.driver, *self.tool.extensions) for rule in part.rules)
        named = next((rule for rule in rules if name and rule.id == name), None)
        index = max(result.rule_index, result.rule.index)
        return named or _at(self.tool.driver.rules, index) or Rule(id=name)

    def uri_of(self, artifact: Artifact) -> str:
        """The artifact's URI, joined to its chain of bases."""
        if not artifact.uri and (listed := _at(self.artifacts, artifact.index)):
            artifact = listed.location
        uri, bases = artifact.uri, dict(self.bases)
        while not uri.startswith(("/", "file:")) and artifact.uri_base_id in bases:
            artifact = bases.pop(artifact.uri_base_id)
            if artifact.uri:
                uri = f"{artifact.uri.rstrip('/')}/{uri}"
        return uri


class Log(_Object, frozen=True):
    runs: tuple[Run, ...] | None


def _at(items: tuple[T, ...], index: int) -> T | None:
    return items[index] if 0 <= index < len(items) else None
