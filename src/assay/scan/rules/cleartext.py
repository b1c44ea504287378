"""Protocols that send passwords as they are."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-NET-001",
    "Protocol without encryption",
    319,
    "low",
    "Anyone on the network can read a Telnet, FTP or plain SNMP session, with its password. The other side "
    "often offers nothing else, so this has low confidence.",
    "Use SSH, SFTP or `ftplib.FTP_TLS`.",
    unsafe="""server = ftplib.FTP("files.example.com")""",
    safe="""server = ftplib.FTP_TLS("files.example.com")""",
    shown_on_request=True,
)


@hooks.call("telnetlib.Telnet ftplib.FTP")
def _connected(frame: Frame, site: Site) -> None:
    frame.report(RULE, site.node, f"{site.last} is not encrypted.", site.node)


@hooks.call("pysnmp.*.{CommunityData,UsmUserData}")
def _snmp(frame: Frame, site: Site) -> None:
    if site.last == "CommunityData" or not site.get(2, "privKey"):
        frame.report(RULE, site.node, "SNMP without a privacy key is not encrypted.", site.node)
