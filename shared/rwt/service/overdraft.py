"""A Redis client for writes that must succeed on a full server.

A worker has to write before it can free anything: to take a message, to pass on walkers, to
store a result. If those writes were refused, a full Redis would stay full.
"""

from collections.abc import Sequence

import redis
from redis.commands.core import Script

from rwt.service.connection import is_out_of_memory

_PAST_THE_LIMIT = "#!lua flags=allow-oom\n"
# Each command comes as its length and then its words.
_RUN_COMMANDS = f"""{_PAST_THE_LIMIT}
local answers, at = {{}}, 1
while at <= #ARGV do
  local last = at + ARGV[at]
  answers[#answers + 1] = redis.call(unpack(ARGV, at + 1, last))
  at = last + 1
end
return answers
"""


class OverdraftRedis(redis.Redis):
    """Repeats a write that was refused for lack of memory in a script, where it is allowed."""

    def execute_command(self, *words: object, **options: object) -> object:
        try:
            return super().execute_command(*words, **options)  # type: ignore[no-untyped-call]
        except redis.OutOfMemoryError:
            return overdraw(self.connection_pool, [words])[0]

    def pipeline(self, transaction: bool = True, shard_hint: str | None = None) -> "_Transaction":
        """Always a transaction, so that a refusal leaves none of its commands done."""
        return _Transaction(self.connection_pool, self.response_callbacks, True, shard_hint)

    def register_script(self, script: str) -> Script:  # type: ignore[override]
        return super().register_script(_PAST_THE_LIMIT + script)


class _Transaction(redis.client.Pipeline):
    def execute(self, raise_on_error: bool = True) -> list[object]:
        commands = [words for words, _ in self.command_stack]
        try:
            return super().execute(raise_on_error)
        except redis.ResponseError as error:
            if not is_out_of_memory(error):
                raise
            return overdraw(self.connection_pool, commands)


def overdraw(pool: redis.ConnectionPool, commands: Sequence[Sequence[object]]) -> list[object]:
    """Run commands as one, whatever the server's memory limit."""
    words = [word for command in commands for word in (len(command), *command)]
    return list(redis.Redis(connection_pool=pool).eval(_RUN_COMMANDS, 0, *words))  # type: ignore[arg-type]
