"""In-place redaction of messages and mailboxes."""

import base64
import email
import email.policy
import io
import mailbox
import re
from email.message import EmailMessage

import pytest
from pypdf import PdfReader
from reportlab.pdfgen.canvas import Canvas

from onoma import Notice
from onoma.privacy.documents.files import redact_files

pytestmark = pytest.mark.filterwarnings("ignore::onoma.core.errors.Notice")
PLANTED = re.compile("(?i)ller|zoe|zoë|mira|holt|4111")


def build_message():
    """Return a message with a name in every header and kind of part."""
    stream = io.BytesIO()
    canvas = Canvas(stream)
    canvas.drawString(72, 750, "Signed by Mira Holt today.")
    canvas.save()
    inner = EmailMessage()
    inner["From"] = "Mira Holt <mholt@example.org>"
    inner.set_content("Ask Zoë Müller.", cte="quoted-printable")
    message = EmailMessage()
    message["From"] = "Zoë Müller <zoe@example.org>"
    message["To"] = '"Holt, Mira" <mholt@example.org>, team: mira@example.org;'
    message["Subject"] = "A refund for Zoë Müller"
    message["Message-ID"] = "<1@zoe-laptop>"
    message["Received"] = "from zoe-laptop for <mholt@example.org>"
    message["X-Owner"] = "Zoë Müller"
    message.set_content("I am Zoë Müller, and my card is 4111 1111 1111 1111.", cte="base64")
    message.add_alternative("<p>I am <b>Zoë</b> Müller.</p>", subtype="html", cte="base64")
    message.add_attachment(stream.getvalue(), "application", "pdf", filename="zoë_müller.pdf")
    message.add_attachment("name,count\nMira Holt,2\n", subtype="csv", filename="list.csv")
    message.add_attachment(b"Mira Holt", "image", "png", filename="holt.png")
    message.add_attachment(b"Mira Holt", "application", "pdf", filename="damaged.pdf")
    message.add_attachment(inner)
    message.preamble, message.epilogue = "Mira Holt", "Mira Holt"
    return message


def list_texts(data):
    """Return the decoded headers and contents of every part."""
    texts = []
    for part in email.message_from_bytes(data, policy=email.policy.default).walk():
        assert not part.defects
        assert not any(value.defects for value in part.values())
        texts += map(str, part.values())
        if part.get_content_type() == "application/pdf":
            texts.append(PdfReader(io.BytesIO(part.get_content())).pages[0].extract_text())
        elif not part.is_multipart():
            texts.append(part.get_content())
    return [re.sub(r"={15}\d+|<\w{24}@", "", text) for text in texts]


def redact_message(tmp_path, data):
    (tmp_path / "a.eml").write_bytes(data)
    redact_files(tmp_path / "a.eml", tmp_path / "b.eml")
    return (tmp_path / "b.eml").read_bytes()


def test_prepare_message_leaves_no_name(tmp_path):
    with pytest.warns(Notice) as notices:
        actual = redact_message(tmp_path, bytes(build_message()))
    texts = list_texts(actual)
    assert [text for text in texts if PLANTED.search(text)] == []
    assert not re.search(rb"Mira|Holt|mholt|zoe@|zoe-", actual)
    for expected in ("A refund for [PER]", "my card is", "[PER],2", "Signed by [PER]", "Ask [PER]"):
        assert any(expected in text for text in texts)
    parts = email.message_from_bytes(actual).walk()
    assert [name for part in parts if (name := part.get_filename())] == [
        "[PER].pdf",
        "list.csv",
        "unnamed.eml",
    ]
    for expected in ("holt.png", "damaged.pdf", "routing"):
        assert any(expected in str(notice.message) for notice in notices)


def test_prepare_message_removes_base64_quoted_in_body(tmp_path):
    encoded = base64.encodebytes(b"Mira Holt wrote this. " * 9)
    actual = redact_message(tmp_path, b"Subject: source\n\nIt was:\n" + encoded + b"\nbye\n")
    assert list_texts(actual)[-1] == "It was:\n[removed]\n\nbye\n"


def test_prepare_mailbox_keeps_messages_and_threads(tmp_path):
    reply = EmailMessage()
    reply["In-Reply-To"] = "<1@zoe-laptop>"
    reply.set_content("yes\nFrom Mira Holt")
    box = mailbox.mbox(tmp_path / "a.mbox")
    for message in map(mailbox.mboxMessage, (bytes(build_message()), bytes(reply))):
        message.set_from("zoe@example.org", True)
        box.add(message)
    box.close()
    redact_files(tmp_path / "a.mbox", tmp_path / "b.mbox")
    box = mailbox.mbox(tmp_path / "b.mbox")
    first, second = box
    box.close()
    assert first["Message-ID"] == second["In-Reply-To"]
    texts = [first.get_from(), *list_texts(bytes(first)), *list_texts(bytes(second))]
    assert [text for text in texts if PLANTED.search(text)] == []
