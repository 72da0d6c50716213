"""The types of Kafka's protocol, for the scripted brokers."""

import io


class Reader:
    def __init__(self, data):
        self._stream = io.BytesIO(data)
        self.flexible = False

    def int(self, size=4):
        data = self._stream.read(size)
        assert len(data) == size, "the request ends too early"
        return int.from_bytes(data, signed=True)

    def _length(self, size):
        if not self.flexible:
            return self.int(size)
        number = shift = 0
        while (byte := self.int(1)) < 0:
            number, shift = number | (byte & 0x7F) << shift, shift + 7
        return (number | byte << shift) - 1

    def bytes(self, size=4):
        return self._stream.read(self._length(size))

    def string(self):
        return self.bytes(2).decode()

    def array(self, item):
        count = self._length(4)
        return None if count < 0 else [item() for _ in range(count)]

    def tags(self):
        assert not self.flexible or self.int(1) == 0

    def partitions(self, extra=lambda: None):
        """{(topic, number): extra} from an array of topics with their partitions, or None."""
        topics = self.array(lambda: (self.string(), self.array(lambda: (self.int(), extra())), self.tags()))
        return None if topics is None else {(t, number): more for t, rows, _ in topics for number, more in rows}

    def end(self):
        assert not self._stream.read(), "the request goes on after its end"


def number(value, size=4):
    return int(value).to_bytes(size, signed=True)


class Writer:
    def __init__(self, flexible=False):
        self.flexible = flexible
        self.tags = b"\0" if flexible else b""

    def _length(self, length, size):
        if not self.flexible:
            return number(length, size)
        length, data = length + 1, b""
        while length > 0x7F:
            length, data = length >> 7, data + bytes([length & 0x7F | 0x80])
        return data + bytes([length])

    def string(self, text):
        return self._length(-1, 2) if text is None else self._length(len(text.encode()), 2) + text.encode()

    def array(self, items):
        items = list(items)
        return self._length(len(items), 4) + b"".join(items)

    def numbers(self, values):
        return self.array(map(number, values))

    def partitions(self, rows):
        """The reverse of Reader.partitions, from pairs of a partition and the bytes that follow its number."""
        topics = {}
        for (topic, partition), rest in rows:
            topics.setdefault(topic, []).append(number(partition) + rest + self.tags)
        return self.array(self.string(topic) + self.array(each) + self.tags for topic, each in topics.items())
