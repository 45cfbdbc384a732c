"""A sheet, as the lines of a page or a dialog."""

from cockpit.threads.sheet import Row, Sheet
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import to_item
from cockpit.tui.text import spans


def lines_of(rows: list[Row]) -> list[Line]:
    return [
        Line(
            spans(*row.parts),
            to_item(row.item) if row.item else (Ref(*row.view),) if row.view else (),
            wrap=row.wrap,
            item=row.item,
        )
        for row in rows
    ]


def page_of(sheet: Sheet) -> Page:
    return Page(spans((sheet.title, "bold")), lines_of(sheet.rows))
