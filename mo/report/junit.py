"""The report in JUnit's XML, which CI servers show: one test case for each conversion."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mo.back.write.naming import writable
from mo.report.record import Record
from mo.report.wording import reasons

_TAGS = {"failed": "error", "mismatch": "failure"}


def junit(record: Record) -> str:
    cases = record.get("jobs") or [record]
    figures = {f"{tag}s": str(sum(case["status"] == status for case in cases)) for status, tag in _TAGS.items()}
    figures |= {"tests": str(len(cases)), "time": str(record["times"]["total"])}
    suites = Element("testsuites", figures)
    suite = SubElement(suites, "testsuite", figures, name="mo", skipped=str(record.get("counts", {}).get("skipped", 0)))
    for case in cases:
        name = case.get("name") or case.get("model") or "mo"
        element = SubElement(suite, "testcase", classname="mo", name=name, time=str(case["times"]["total"]))
        if tag := _TAGS.get(case["status"]):
            lines = reasons(case)
            kind = case["errors"][0]["kind"] if case["errors"] else "mismatch"
            SubElement(element, tag, type=kind, message=lines[0]).text = "\n".join(lines)
        elif case.get("skipped"):
            SubElement(element, "skipped", message="Nothing has changed since the last run")
        if texts := [case[check]["text"] for check in ("quantization", "verification") if case.get(check)]:
            SubElement(element, "system-out").text = "\n".join(texts)
    indent(suites)
    return writable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n')
