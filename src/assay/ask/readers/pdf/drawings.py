"""The rules and pictures of a page."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from assay.ask.readers.pdf.sheets import Box

MAX_THICKNESS = 3.5  # points; a filled shape that is thicker is shading
MAX_SEGMENTS = 5_000  # of one path
MAX_DOT = 6.5  # points
MIN_SHADE = 20  # points of height
MAX_NESTING = 8

Point = tuple[float, float]


class Drawings:
    def __init__(self, page: pdfium.PdfPage, top: float) -> None:
        self.rules: list[Box] = []
        self.shades: list[Box] = []
        self.pictures: list[Box] = []
        self.dots: list[Box] = []  # which may be bullets
        count = raw.FPDFPage_CountObjects(page.raw)
        objects = map(raw.FPDFPage_GetObject, [page.raw] * count, range(count))
        self._read(objects, pdfium.PdfMatrix(1, 0, 0, -1, 0, top), 0)

    def _read(self, objects: Iterator[Any], outer: pdfium.PdfMatrix, depth: int) -> None:
        own = raw.FS_MATRIX()
        for drawn in objects:
            kind = raw.FPDFPageObj_GetType(drawn)
            if kind == raw.FPDF_PAGEOBJ_TEXT or not raw.FPDFPageObj_GetMatrix(drawn, own):
                continue
            matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._read_path(drawn, matrix, _bounds(drawn, outer))
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(Box(*matrix.on_rect(0, 0, 1, 1)))
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_NESTING:
                count = raw.FPDFFormObj_CountObjects(drawn)
                self._read(map(raw.FPDFFormObj_GetObject, [drawn] * count, range(count)), matrix, depth + 1)

    def _read_path(self, path: Any, matrix: pdfium.PdfMatrix, box: Box) -> None:
        width, height = box.right - box.left, box.bottom - box.top
        if 1.8 < width < MAX_DOT and abs(width - height) < 0.5:
            self.dots.append(box)
            return
        self.rules += _rules(path, matrix)
        if min(width / 4, height) > MIN_SHADE:
            self.shades.append(box)


def _bounds(path: Any, outer: pdfium.PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(path, *sides)
    return Box(*outer.on_rect(*(side.value for side in sides)))


def _rules(path: Any, matrix: pdfium.PdfMatrix) -> Iterator[Box]:
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    for points in _subpaths(path, matrix) if filled.value or stroked.value else ():
        for shape in pairwise(points) if stroked.value else [points]:
            xs, ys = zip(*shape, strict=True)
            box = Box(min(xs), min(ys), max(xs), max(ys))
            thickness, length = sorted((box.right - box.left, box.bottom - box.top))
            if thickness <= (1 if stroked.value else MAX_THICKNESS) and length > MAX_THICKNESS:
                yield box


def _subpaths(path: Any, matrix: pdfium.PdfMatrix) -> list[list[Point]]:
    """A curve ends one, and is not itself part of any."""
    subpaths: list[list[Point]] = [[]]
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(min(raw.FPDFPath_CountSegments(path), MAX_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            subpaths.append([])
        subpaths[-1].append(matrix.on_point(x.value, y.value))
        if raw.FPDFPathSegment_GetClose(segment):
            subpaths[-1].append(subpaths[-1][0])
    return [points for points in subpaths if len(points) > 1]
