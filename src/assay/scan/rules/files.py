"""Input that names a file, or is read as one."""

from assay.scan.rules import kinds
from assay.scan.rules.model import RECEIVER, Rule, Sink

_COPY = "shutil.{copy,copy2,copyfile,copytree,move} os.{rename,renames,replace,link,symlink}"
_PATH = "pathlib.Path()"

PATH = Rule(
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
            "file_name",
        ),
        Sink(
            "{os,aiofiles.os}.{remove,unlink,rmdir,removedirs,mkdir,makedirs,listdir,scandir}", 0, "path name"
        ),
        Sink("os.{walk,chmod,chown,truncate} shutil.{rmtree,make_archive} glob.{glob,iglob}", 0, "path top"),
        Sink(_COPY, 0, "src"),
        Sink(f"{_COPY} shutil.unpack_archive urllib.request.urlretrieve", 1, "dst extract_dir filename"),
        Sink("{flask,quart,werkzeug}.*.send_file", 0, "path_or_file filename_or_fp", "file_name"),
        Sink("{flask,quart,werkzeug}.*.send_from_directory", 0, "directory"),
        Sink("{fastapi,starlette,aiohttp}.*.FileResponse sanic.*.{file,file_stream}", 0, "path location"),
        Sink("cherrypy.*.serve_file *.open_{,instance_}resource", 0, "path"),
        Sink("*.save", 0, "dst", "upload"),
        Sink("*.{extractall,to_csv,savefig}", 0, "path"),
        Sink("*.{read_text,read_bytes,write_text,write_bytes,unlink,rmdir,iterdir}", RECEIVER),
        Sink(f"{_PATH}.{{open,mkdir,touch,rename,replace,glob,rglob,chmod,symlink_to}}", RECEIVER),
        Sink(f"{_PATH}.{{glob,rglob,rename,replace}}", 0, "pattern target"),
        Sink("os.path.{exists,isfile,isdir,getsize,getmtime} os.{stat,access}", 0, "path", "probe"),
        Sink(f"{_PATH}.{{exists,is_file,is_dir,stat}}", RECEIVER, "", "probe"),
    ),
    sanitizers="*.{safe_join,sanitize_filename,validate_file_name} os.path.basename {posix,nt}path.basename",
    fix="Refuses a path that resolves outside the folder that it was built from.",
)

ARCHIVE = Rule(
    "PYTHON-PATH-002",
    "Tar archive extracted without a filter",
    22,
    "medium",
    "A member named `../x`, or a link, writes outside the target folder. Python filters them by default "
    "only from 3.14.",
    'Pass `filter="data"`.',
    unsafe="""tarfile.open("upload.tar").extractall("unpacked")""",
    safe="""tarfile.open("upload.tar").extractall("unpacked", filter="data")""",
    fix='Adds `filter="data"`.',
)

DESERIALIZATION = Rule(
    "PYTHON-DESER-001",
    "Unsafe deserialisation",
    502,
    "high",
    "pickle and its relatives, and YAML's full loaders, call whatever the data names. Loading is running.",
    "Use JSON or `yaml.safe_load`. A pickle cannot be made safe: change the format, or sign it.",
    unsafe="""settings = yaml.load(request.data, Loader=yaml.Loader)""",
    safe="""settings = yaml.load(request.data, Loader=yaml.SafeLoader)""",
    kind=kinds.DESERIALIZATION,
    danger="a loader that can run code",
    sinks=(
        Sink("{pickle,cPickle,_pickle,dill,cloudpickle,marshal}.{load,loads,Unpickler}", 0, "file data"),
        Sink("jsonpickle.{decode,loads} joblib.load pandas.read_pickle shelve.open", 0, "string filename"),
        Sink("torch.load numpy.load", 0, "f file", "pickles"),
        Sink("yaml.{,unsafe_,full_}load{,_all} yaml.Unsafe().load{,_all}", 0, "stream", "yaml_loader"),
    ),
    sanitizers="{pickle,cPickle,dill,cloudpickle,marshal}.dumps jsonpickle.encode",
    fix="For YAML, uses the safe loader. A pickle gets no patch.",
)

XXE = Rule(
    "PYTHON-XXE-001",
    "XML external entities",
    611,
    "high",
    "A parser that resolves external entities puts local files, or the answers of internal servers, into "
    "the document. The standard library's parsers do so only when asked, and lxml's by default before 5.0.",
    "Leave external entities off.",
    unsafe="""parser = lxml.etree.XMLParser(resolve_entities=True)
lxml.etree.fromstring(request.data, parser)""",
    safe="""parser = lxml.etree.XMLParser(resolve_entities=False)
lxml.etree.fromstring(request.data, parser)""",
    kind=kinds.XXE,
    danger="an XML parser that resolves entities",
    sinks=(
        Sink(
            "lxml.{etree,objectify}.{fromstring,XML,parse,iterparse,fromstringlist}",
            0,
            "text source",
            "entities",
        ),
        Sink("xml.dom.{minidom,pulldom}.{parse,parseString}", 0, "file string", "entities"),
        Sink("{xml.sax.make_parser,lxml.etree.XMLParser}().{parse,feed}", 0, "source", "entities"),
    ),
    fix="Switches external entities off.",
)
