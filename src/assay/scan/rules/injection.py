"""Input that is read as a query, a command or code."""

from assay.scan.rules import kinds
from assay.scan.rules.model import EVERY, Rule, Sink

SQL = Rule(
    "PYTHON-SQLI-001",
    "SQL injection",
    89,
    "high",
    "Input that is pasted into a query can end the string it stands in and add SQL of its own, to read or "
    "change anything that the connection may.",
    "Pass values as parameters. A table or column name cannot be a parameter: check it against a list.",
    unsafe="""db = sqlite3.connect("shop.db")
db.execute(f"SELECT * FROM users WHERE name = '{request.args['name']}'")""",
    safe="""db = sqlite3.connect("shop.db")
db.execute("SELECT * FROM users WHERE name = ?", (request.args["name"],))""",
    kind=kinds.SQL,
    danger="an SQL query",
    sinks=(
        Sink("*.{execute,executemany}", 0, "sql query operation statement", "database"),
        Sink(
            "*.{executescript,exec_driver_sql,execute_sql,execute_query,execute_query_dict}", 0, "sql query"
        ),
        Sink("*.{execute_fetchall,execute_insert,copy_expert,raw_sql,execute_script}", 0, "sql query"),
        Sink(
            "*.{fetch,fetchrow,fetchval,fetch_all,fetch_one,fetch_val,query,sql,prepare}",
            0,
            "query",
            "sql_text",
        ),
        Sink("*.raw", 0, "raw_query", "manager"),
        Sink("django.*.{Func,Aggregate}", None, "function template"),
        Sink("*.extra", None, "select where tables order_by"),
        Sink("django.*.RawSQL peewee.SQL psycopg{,2}.sql.SQL", 0, "sql"),
        Sink("{sqlalchemy,sqlmodel}.*.{text,literal_column} flask_sqlalchemy.SQLAlchemy().text", 0, "text"),
        Sink("*.text", 0, "text", "extension"),
        Sink("pandas.{read_sql,read_sql_query} polars.read_database duckdb.{sql,query}", 0, "sql query"),
        Sink("psycopg2.extras.{execute_values,execute_batch}", 1, "sql"),
    ),
    sanitizers="psycopg{,2}.sql.{Identifier,Literal,Placeholder} "
    "*.{mogrify,quote_ident,quote_name,bindparams} "
    "*.{escape_string,quote_identifier,escape_literal,escape_identifier} sqlalchemy.*.{bindparam,literal}",
    fix="Binds each value with the driver's own placeholder, and moves LIKE wildcards into the value.",
)

COMMAND = Rule(
    "PYTHON-CMDI-001",
    "Command injection",
    78,
    "high",
    "A shell reads `;`, `|` and `$(...)` in input as more commands. Input that names the program runs "
    "anything, with or without a shell.",
    "Pass a list of arguments and no shell. Where a shell is needed, put each value through `shlex.quote`.",
    unsafe="""subprocess.run("wc -l -- " + request.args["file"], shell=True)""",
    safe="""subprocess.run(["wc", "-l", "--", request.args["file"]])""",
    kind=kinds.COMMAND,
    danger="a command",
    sinks=(
        Sink(
            "os.{system,popen,popen2,popen3,startfile} {subprocess,commands}.{getoutput,getstatusoutput}",
            0,
            "cmd command",
        ),
        Sink(
            "asyncio.*.create_subprocess_shell pexpect.{run,spawn} *.exec_command platform.popen",
            0,
            "cmd command",
        ),
        Sink("{invoke,fabric.api}.{run,sudo,local} fabric.Connection().{run,sudo,local}", 0, "command"),
        Sink(
            "{,gevent.}subprocess.{run,call,check_call,check_output,Popen} anyio.run_process",
            0,
            "args",
            "process",
        ),
        Sink("asyncio.*.create_subprocess_exec os.exec{l,le,lp,lpe}", EVERY, "", "process"),
        Sink("os.{execv,execve,execvp,execvpe,posix_spawn,posix_spawnp} pty.spawn"),
        Sink("os.spawn{l,le,lp,lpe,v,ve,vp,vpe}", 1),
    ),
    fix="Passes a list of arguments, or quotes each value where the command needs a shell.",
)

ARGUMENT = Rule(
    "PYTHON-CMDI-002",
    "Argument injection",
    88,
    "medium",
    "Programs such as git, ssh, tar and rsync have options that run commands or write files. Input that "
    "starts with `-` is taken for one, even with no shell.",
    "Put `--` before the input, or refuse input that starts with `-`.",
    unsafe="""subprocess.run(["git", "clone", request.args["url"]])""",
    safe="""subprocess.run(["git", "clone", "--", request.args["url"]])""",
    kind=kinds.ARGUMENT,
    danger="a place where the program expects options",
)

CODE = Rule(
    "PYTHON-CODE-001",
    "Code injection",
    94,
    "high",
    "Input that is evaluated, or written to a Python file, runs with all the rights of the process. Empty "
    "globals are no sandbox.",
    "Read data with `ast.literal_eval` or `json.loads`, and choose behaviour from a table.",
    unsafe="""limits = eval(request.args["limits"])""",
    safe="""limits = ast.literal_eval(request.args["limits"])""",
    kind=kinds.CODE,
    danger="code that is run",
    sinks=(
        Sink("eval exec execfile runpy.run_path timeit.timeit", 0, "source"),
        Sink("PIL.ImageMath.{eval,unsafe_eval} pandas.eval numexpr.evaluate", 0, "expression expr"),
        Sink("sympy.*.{sympify,parse_expr} code.Interactive{Interpreter,Console}().{runsource,runcode,push}"),
        Sink("*.{query,eval}", 0, "expr", "data_frame"),
        Sink("importlib.import_module __import__", 0, "name", "whole"),
        Sink("*.{write,writelines,write_text,write_bytes}", 0, "", "python_file"),
    ),
    fix="Replaces `eval` with `ast.literal_eval`, where no names are given to the expression.",
)

TEMPLATE = Rule(
    "PYTHON-SSTI-001",
    "Template injection",
    1336,
    "high",
    "A template is a program. Input in its text, rather than in its variables, can reach Python's objects "
    "and through them the operating system.",
    "Keep the template's text constant, and pass input as a variable.",
    unsafe="""page = render_template_string(f"<p>Hello {request.args['name']}</p>")""",
    safe="""page = render_template_string("<p>Hello {{ name }}</p>", name=request.args["name"])""",
    kind=kinds.TEMPLATE,
    danger="the text of a template",
    sinks=(
        Sink("{flask,quart}.*.{render_template_string,stream_template_string}", 0, "source"),
        Sink(
            "{jinja2,mako,tornado,django}.*.Template bottle.SimpleTemplate", 0, "source text template_string"
        ),
        Sink("*.from_string", 0, "source", "template_engine"),
        Sink("*.{write,writelines,write_text,write_bytes}", 0, "", "template_file"),
    ),
    fix="Turns each value into a variable of the template.",
)

XPATH = Rule(
    "PYTHON-XPATH-001",
    "XPath injection",
    643,
    "medium",
    "Input that is pasted into an XPath expression can change its conditions, and select any node.",
    "Pass values as XPath variables.",
    unsafe="""tree = lxml.etree.parse("staff.xml")
tree.xpath(f"//user[@name='{request.args['name']}']")""",
    safe="""tree = lxml.etree.parse("staff.xml")
tree.xpath("//user[@name=$name]", name=request.args["name"])""",
    kind=kinds.XPATH,
    danger="an XPath expression",
    sinks=(
        Sink("*.{xpath,xpathEval} lxml.etree.{XPath,ETXPath} elementpath.Selector", 0, "_path path"),
        Sink("elementpath.{select,iter_select}", 1, "path"),
        Sink("*.{find,findall,findtext,iterfind}", 0, "path", "xml_tree"),
    ),
    fix="Passes each value as an XPath variable.",
)

LDAP = Rule(
    "PYTHON-LDAP-001",
    "LDAP injection",
    90,
    "high",
    "`*`, `(` and `)` in input change a search filter, which can list the directory or pass a login.",
    "Put each value through `escape_filter_chars`.",
    unsafe="""directory = ldap3.Connection("ldap.example.com")
directory.search("dc=example", f"(uid={request.args['user']})")""",
    safe="""directory = ldap3.Connection("ldap.example.com")
user = ldap3.utils.conv.escape_filter_chars(request.args["user"])
directory.search("dc=example", f"(uid={user})")""",
    kind=kinds.LDAP,
    danger="an LDAP filter",
    sinks=(
        Sink("*.{search,paged_search}", 1, "search_filter", "directory"),
        Sink("*.{search_s,search_st,search_ext,search_ext_s}", 2, "filterstr"),
    ),
    sanitizers="*.{escape_filter_chars,escape_dn_chars,escape_rdn,filter_format}",
    fix="Escapes each value with the library's `escape_filter_chars`.",
)
