"""The text of a PDF. Each page after the first begins with a form feed."""

import io
import logging

from corpus.decoding import unix_lines
from corpus.errors import Unreadable

# A scan often carries a stamp or a page number as real text.
_FEW_LETTERS_A_PAGE = 20


def pdf_text(data: bytes) -> str:
    try:
        import pypdf
    except ImportError:
        raise Unreadable("is a PDF, which needs the `pdf` extra. Install the cockpit again as `.[pdf]`") from None
    # Its remarks on a file's small faults would be printed over the TUI.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        # Many PDFs are encrypted only to forbid editing, and open with no password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise Unreadable("is an encrypted PDF. Save a copy without its password")
        pages = [unix_lines(page.extract_text()).replace("\f", " ").strip() for page in reader.pages]
        letters = sum(map(str.isalpha, "".join(pages)))
        scanned = letters < _FEW_LETTERS_A_PAGE * len(pages) and any(len(page.images) for page in reader.pages)
    except Unreadable:
        raise
    except Exception as error:  # a damaged file can make the parser raise nearly anything
        raise Unreadable(f"is a damaged PDF ({str(error)[:80] or type(error).__name__}). Get it again") from error
    if scanned or not letters:
        raise Unreadable("is a PDF with no text, as a scan is. Run OCR on it first, with ocrmypdf for instance")
    return "\n\n\f".join(pages).replace("\0", "").encode(errors="replace").decode() + "\n"
