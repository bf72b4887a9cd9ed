"""Time the readers of Office files against extraction libraries, and measure their peak memory.

Usage: python benchmarks/office.py [--rows 200000] [--redact]

Times are CPU seconds, the best of three runs in one process. Memory is the peak resident size of
a new process, for a workbook of a tenth of the rows and for the whole one.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import deque
from pathlib import Path

import docx
import openpyxl
import pptx
import xlsxwriter
from lxml import etree
from python_calamine import CalamineWorkbook

from onoma.core.workbook import read_visible_sheets
from onoma.formats.io import stream_documents

GIVEN_NAMES = ["Mira", "Tomas", "Ngozi", "Bo", "Ines", "Karl", "Amara", "Yuki"]
SURNAMES = ["Holt", "Ruiz", "Okafor", "Li", "Berg", "Novak", "Sato", "Meyer"]
READ_PROGRAM = (
    "from onoma.formats.io import stream_documents\n"
    "for doc in stream_documents([sys.argv[1]], text_only=True): pass"
)
REDACT_PROGRAM = (
    "from onoma.privacy.documents.files import redact_files\n"
    "redact_files(sys.argv[1], sys.argv[1].replace('.xlsx', '-safe.xlsx'))"
)
USAGE_PROGRAM = (
    "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)


def generate_name(generator):
    """Return a person's name."""
    return f"{generator.choice(GIVEN_NAMES)} {generator.choice(SURNAMES)}"


def generate_runs(generator):
    """Return the three runs of a sentence."""
    order_number = generator.randrange(10**6)
    return ["We spoke to ", generate_name(generator), f" about the delay of order {order_number}."]


def create_docx(path, paragraph_count=5000):
    """Write a document of paragraphs with three runs each."""
    generator, document = random.Random(0), docx.Document()
    last_paragraph = document.add_paragraph()
    for _ in range(paragraph_count):
        paragraph = last_paragraph.insert_paragraph_before()
        for index, text in enumerate(generate_runs(generator)):
            paragraph.add_run(text).bold = index == 1
    document.save(path)
    return path


def create_pptx(path, slide_count=200):
    """Write a presentation with a title and six paragraphs on each slide."""
    generator, presentation = random.Random(0), pptx.Presentation()
    for _ in range(slide_count):
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text = generate_name(generator)
        slide.placeholders[1].text = "\n".join("".join(generate_runs(generator)) for _ in range(6))
    presentation.save(path)
    return path


def create_xlsx(path, row_count):
    """Write a table of two numeric columns and two of strings."""
    generator = random.Random(0)
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["id", "customer", "amount", "text"])
        for row in range(1, row_count + 1):
            amount, text = generator.randrange(10**5) / 100, "".join(generate_runs(generator))
            sheet.write_row(row, 0, [row, generate_name(generator), amount, text])
    return path


def extract_with_lxml(path, prefix):
    """Extract the bare text of the paragraphs in the parts whose names start with `prefix`."""
    with zipfile.ZipFile(path) as archive:
        return [
            "".join(element.text or "" for element in paragraph.iter("{*}t"))
            for name in archive.namelist()
            if name.startswith(prefix)
            for paragraph in etree.fromstring(archive.read(name)).iter("{*}p")
        ]


def extract_with_python_pptx(path):
    """Extract the text of every shape."""
    slides = pptx.Presentation(path).slides
    return [shape.text_frame.text for slide in slides for shape in slide.shapes]


def extract_with_calamine(path):
    """Iterate over the values of each row."""
    workbook = CalamineWorkbook.from_path(path)
    return workbook.get_sheet_by_index(0, load_merged_cells=False).iter_rows()


def extract_with_openpyxl(path):
    """Iterate over the values of each row."""
    return openpyxl.load_workbook(path, read_only=True).active.iter_rows(values_only=True)


def compare_times(path, extractors):
    """Print the time of onoma's reader and of each extractor, which returns an iterable."""
    extractors = {"onoma": lambda path: stream_documents([path], text_only=True), **extractors}
    times = {name: [] for name in extractors}
    for _ in range(3):
        for name, extract in extractors.items():
            start = time.process_time()
            deque(extract(path), maxlen=0)
            times[name].append(time.process_time() - start)
    for name, seconds in times.items():
        ratio = min(times["onoma"]) / min(seconds)
        print(f"{path.name:12} {name:22} {min(seconds):7.3f} s   onoma / this = {ratio:.2f}")


def measure_process(task, program, path):
    """Print the CPU time and the peak memory of a process that runs `program`. Linux only."""
    command = [sys.executable, "-Wignore", "-c", f"import sys, time\n{program}\n{USAGE_PROGRAM}"]
    seconds, kilobytes = subprocess.check_output([*command, path], text=True).split()
    print(
        f"{task} {path.name} ({path.stat().st_size / 1e6:.1f} MB): "
        f"{float(seconds):.1f} s, peak {int(kilobytes) / 1e3:.0f} MB"
    )


def main():
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--redact", action="store_true", help="measure redaction too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        compare_times(
            create_docx(Path(directory, "a.docx")),
            {
                "python-docx": lambda path: [item.text for item in docx.Document(path).paragraphs],
                "lxml": lambda path: extract_with_lxml(path, "word/document"),
            },
        )
        compare_times(
            create_pptx(Path(directory, "a.pptx")),
            {
                "python-pptx": extract_with_python_pptx,
                "lxml": lambda path: extract_with_lxml(path, "ppt/slides/slide"),
            },
        )
        workbooks = [
            create_xlsx(Path(directory, f"{row_count}.xlsx"), row_count)
            for row_count in (arguments.rows // 10, arguments.rows)
        ]
        compare_times(
            workbooks[0],
            {
                "onoma, rows only": lambda path: next(read_visible_sheets(path)).iterate_rows(),
                "python-calamine": extract_with_calamine,
                "openpyxl": extract_with_openpyxl,
            },
        )
        for path in workbooks:
            measure_process("read", READ_PROGRAM, path)
            if arguments.redact:
                measure_process("redact", REDACT_PROGRAM, path)


if __name__ == "__main__":
    main()
