"""Extraction of the text of messages, mailboxes and attachments."""

import mailbox
from email.message import EmailMessage

import pytest

import onoma
from onoma.formats import base
from onoma.formats.base import UnreadContentNotice
from onoma.formats.documents.segments import split_segments


def build_message(body="Hello", **options):
    message = EmailMessage()
    message["From"] = "Zoë Müller <zoe@example.org>"
    message.set_content(body, **options)
    return message


def read_segments(tmp_path, message):
    (tmp_path / "a.eml").write_bytes(bytes(message))
    return list(split_segments(onoma.read(tmp_path / "a.eml")[0]))


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_read_message_decodes_headers_and_body(tmp_path, encoding, charset):
    message = build_message("Dear Renée,", cte=encoding, charset=charset)
    message["Subject"] = "Für Renée"
    assert read_segments(tmp_path, message) == [
        ("From: Zoë Müller <zoe@example.org>", {"part": "from"}),
        ("Subject: Für Renée", {"part": "subject"}),
        ("Dear Renée,", {"part": "body"}),
    ]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("\ufeff\r\nTo: Zoë <z@example.org>\r\n\r\nHi\r\n", "To: Zoë <z@example.org>\n\nHi"),
        ("To: a@example.org; Ana Ruiz\n\nHi", "To: a@example.org, Ana Ruiz\n\nHi"),
        ("To: z@example.org\r\rAna\rRuiz", "To: z@example.org\n\nAna\nRuiz"),
        ("Content-Type: text/plain; charset=unknown\n\nZoë", "Zoë"),
        ("Content-Type: text/plain; format=flowed\n\nAna \nRuiz\n-- \nT", "Ana Ruiz\n-- \nT"),
    ],
)
def test_read_message_accepts_irregular_message(tmp_path, data, expected):
    (tmp_path / "a.eml").write_bytes(data.encode())
    assert onoma.read(tmp_path / "a.eml")[0].text == expected


def test_read_message_reads_repeated_alternative_once(tmp_path):
    message = build_message("Hello Ana")
    message.add_alternative("<p>Hello <b>Ana</b><p>From Olu", subtype="html")
    assert read_segments(tmp_path, message)[1:] == [("Hello Ana\n\nFrom Olu", {"part": "body"})]


def test_read_message_reads_nested_attachments(tmp_path):
    inner, outer = build_message("Inner"), build_message("Outer")
    inner.add_attachment(b"<p>Ana</p>", "application", "octet-stream", filename="é.html")
    outer.add_attachment(inner, filename="forward.eml")
    assert read_segments(tmp_path, outer)[-2:] == [
        ("Inner", {"attachment": "forward.eml", "part": "body"}),
        ("Ana", {"attachment": "forward.eml/é.html"}),
    ]


@pytest.mark.parametrize(("name", "cause"), [("b.zip", "cannot read"), ("b.pdf", "damaged")])
def test_read_message_reports_unread_attachment(tmp_path, name, cause):
    message = build_message()
    message.add_attachment(b"\0\1", "application", "octet-stream", filename=name)
    with pytest.warns(UnreadContentNotice, match=f"a.eml, attachment {name}: .*{cause}"):
        assert read_segments(tmp_path, message)[-1] == ("Hello", {"part": "body"})


def test_read_message_reports_body_after_malformed_header(read_content):
    content = "To: a@example.org\nstray line\nContent-Transfer-Encoding: base64\n\nQW5h\n"
    with pytest.warns(UnreadContentNotice, match="body: it is encrypted or damaged"):
        assert read_content("a.eml", content)[0].text == "To: a@example.org"


def test_read_message_limits_nesting_of_attachments(tmp_path):
    message = build_message()
    for _ in range(base.MAX_NESTING_DEPTH + 1):
        data, message = bytes(message), build_message()
        message.add_attachment(data, "application", "octet-stream", filename="b.eml")
    with pytest.warns(UnreadContentNotice, match="nest more than 10 deep"):
        read_segments(tmp_path, message)


def test_read_message_limits_expanded_size(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "MAX_EXPANDED_BYTES", 10)
    message = build_message()
    message.add_attachment("A long attachment", filename="b.txt")
    with pytest.warns(UnreadContentNotice, match="expands to more than 10 bytes"):
        read_segments(tmp_path, message)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Dear Ana,\n", "no headers"),
        ("Content-Type: application/pkcs7-mime\n\nAAAA\n", "encrypted"),
        ("Content-Type: message/rfc822\n\n" * 2000, "nest more than"),
    ],
    ids=["text", "encrypted", "nested"],
)
def test_read_message_refuses_unreadable_file(read_content, content, cause):
    with pytest.raises(onoma.InputError, match=cause):
        read_content("a.eml", content)


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_read_mailbox_yields_document_per_message(tmp_path, name):
    box = mailbox.mbox(tmp_path / name)
    for body in ("First\nFrom Ana at 10:30", "Second"):
        box.add(build_message(body))
    box.close()
    assert [list(split_segments(doc))[-1] for doc in onoma.read(tmp_path / name)] == [
        ("First\nFrom Ana at 10:30", {"message": 1, "part": "body"}),
        ("Second", {"message": 2, "part": "body"}),
    ]
