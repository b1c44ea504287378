"""Input that names a file."""

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import RECEIVER, Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, HARMLESS, UNKNOWN, Taint, Value
from assay.scan.frameworks import requests
from assay.scan.frameworks.forms import Bound
from assay.scan.libraries.paths import PATH
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

_COPY = "shutil.{copy,copy2,copyfile,copytree,move} os.{rename,renames,replace,link,symlink}"
_PROBE = "it only shows whether a file exists"


def _file_name(frame: Frame, site: Site, value: Value) -> Verdict:
    """For calls that take an open file as well. The content of an upload is no path."""
    is_upload = isinstance(value.trait, requests.Member) or any(t.safe & kinds.UPLOAD for t in value.deep)
    return HARMLESS if is_upload or value.name.startswith("io.") or conditions.only_guessed(value) else value


def _whole_tree(frame: Frame, site: Site, value: Value) -> Value:
    """A bare name can still be `..`, which is harmless as a file and not as a folder."""
    if value.text.rpartition("/")[2] != ANYTHING:
        return value

    def as_folder(taint: Taint) -> Taint:
        is_checked = taint.safe & (kinds.LACKS[".."] | kinds.CONTAINED) or not ~taint.safe & kinds.COMMAND
        is_bare_name = taint.safe & kinds.LACKS["/"] and not is_checked
        return taint.forgetting(kinds.PATH) if is_bare_name else taint

    return value.mapped(as_folder)


def _upload(frame: Frame, site: Site, value: Value) -> Verdict:
    upload = site.receiver or UNKNOWN
    is_form = upload.cls or isinstance(upload.trait, Bound)
    if is_form or value.is_carrier or not upload.taints:
        return False
    return None if conditions.only_guessed(upload) else True


RULE = Rule(
    "PYTHON-PATH-001",
    "Path traversal",
    22,
    "high",
    "`..` in input climbs out of a folder, and an absolute path replaces it in `os.path.join` and pathlib. "
    "A prefix without the separator is no guard, since `/srv/maps-old` starts with `/srv/maps`. Nor is "
    "refusing `../`, which leaves `..\\` and `..`.",
    "Resolve the path, then test that it is inside the folder.",
    unsafe="""text = open(os.path.join("/srv/maps", request.args["sheet"])).read()""",
    safe="""path = pathlib.Path("/srv/maps", request.args["sheet"]).resolve()
if path.is_relative_to("/srv/maps"):
    text = path.read_text()""",
    kind=kinds.PATH,
    danger="a file path",
    sinks=(
        Sink(
            "open {io,os,codecs,gzip,bz2,lzma,tarfile,aiofiles,shelve,dbm,anyio}.open io.FileIO",
            0,
            "file name filename path",
        ),
        Sink(
            "zipfile.ZipFile sqlite3.connect PIL.Image.open pandas.read_{csv,excel,parquet}",
            0,
            "",
            _file_name,
        ),
        Sink(
            "{os,aiofiles.os}.{remove,unlink,rmdir,removedirs,mkdir,makedirs,listdir,scandir}", 0, "path name"
        ),
        Sink("os.{chmod,chown,truncate} shutil.make_archive glob.{glob,iglob}", 0, "path"),
        Sink("os.walk shutil.rmtree", 0, "path top", _whole_tree),
        Sink(
            "linecache.{getline,getlines} fileinput.input gzip.GzipFile bz2.BZ2File os.chdir", 0, "filename"
        ),
        Sink("importlib.util.spec_from_file_location imp.load_source bottle.static_file", 1, "location root"),
        Sink(_COPY, 0, "src"),
        Sink(f"{_COPY} shutil.unpack_archive urllib.request.urlretrieve", 1, "dst extract_dir filename"),
        Sink("{flask,quart,werkzeug}.*.send_file", 0, "path_or_file filename_or_fp", _file_name),
        Sink("{flask,quart,werkzeug}.*.send_from_directory", 0, "directory"),
        Sink("{fastapi,starlette,aiohttp}.*.FileResponse sanic.*.{file,file_stream}", 0, "path location"),
        Sink("cherrypy.*.serve_file *.open_{,instance_}resource", 0, "path"),
        Sink("*.save", 0, "dst", _upload),
        Sink("*.{extractall,to_csv,savefig}", 0, "path"),
        Sink("*.{read_text,read_bytes,write_text,write_bytes,unlink,rmdir,iterdir}", RECEIVER),
        Sink(f"{PATH}.{{open,mkdir,touch,rename,replace,glob,rglob,chmod,symlink_to}}", RECEIVER),
        Sink(f"{PATH}.{{glob,rglob,rename,replace}}", 0, "pattern target"),
        Sink(
            "os.path.{exists,isfile,isdir,getsize,getmtime} os.{stat,access}",
            0,
            "path",
            doubt=_PROBE,
            probe=True,
        ),
        Sink(f"{PATH}.{{exists,is_file,is_dir,stat}}", RECEIVER, "", doubt=_PROBE, probe=True),
    ),
    fix="Refuses a path that resolves outside the folder that it was built from.",
)
