"""The names that both a rule and its trigger look for. Sharing them keeps the two in step."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BROAD_ERRORS = words("Exception BaseException")
ERROR_HANDLERS = words("errorhandler app_errorhandler exception_handler")
ERROR_REGISTRARS = words("register_error_handler add_exception_handler")
TRACEBACK_TEXTS = words("format_exc format_exception format_tb format_stack exc_info")
# To ignore one of these needs no excuse: they steer the program and report no fault.
HARMLESS_ERRORS = words(
    """ImportError ModuleNotFoundError StopIteration StopAsyncIteration KeyboardInterrupt
    CancelledError GeneratorExit"""
)
SYSTEM_ERRORS = words(
    """OSError IOError EnvironmentError DatabaseError OperationalError IntegrityError DataError
    ProgrammingError InterfaceError SQLAlchemyError DBAPIError PyMongoError"""
)
DRIVERS = words("sqlite3 aiosqlite psycopg psycopg2 asyncpg pymysql MySQLdb mysql pyodbc pymongo")

PATTERN_SEARCHES = words("match search fullmatch")
ONE_OR_NONE = words("fetchone one_or_none scalar_one_or_none")
OPTIONAL_RESULTS = PATTERN_SEARCHES | ONE_OR_NONE | words("first get getenv")
QUERY_REFINEMENTS = words(
    "filter exclude order_by values values_list select_related prefetch_related distinct"
)
QUERY_STEPS = words(
    """objects query filter filter_by exclude order_by where scalars execute exec select_related
    prefetch_related values_list get_queryset queryset _default_manager"""
)
LISTINGS = QUERY_REFINEMENTS | words("fetchall findall glob listdir all")
REORDERING = words("sorted list tuple")
NEVER_EMPTY_PARAMETERS = words("self args shape")
STRING_CUTS = words("strip lstrip rstrip split rsplit splitlines")
ASCII_NAMES = words("ascii us-ascii")

HTTP_VERBS = words("get post put patch delete head options")
HTTP_CALLS = HTTP_VERBS | words("request")

SQL_SINKS = words(
    """execute executemany executescript exec_driver_sql raw fetch fetchrow fetchval read_sql
    read_sql_query"""
)
SQL_FRAGMENT_SINKS = words("text RawSQL")
TEXT_METHODS = words("format format_map replace join")

WEB_PACKAGES = words(
    """flask flask_restful flask_restx flask_restplus flask_smorest apiflask quart werkzeug django
    rest_framework ninja fastapi starlette litestar aiohttp sanic bottle falcon tornado pyramid"""
)
RESPONSE = re.compile(
    r"Response|^(?:jsonify|abort|json_response|make_response|render|render_template)$"
    r"|^HTTP[A-Z]\w+$|^(?:APIException|Http404|HttpError|InternalServerError|BadRequest)$"
)
ROUTE_DECORATORS = HTTP_VERBS | words("route api_route api_view action expose view_config")
VIEW_METHODS = HTTP_VERBS | words("create update partial_update destroy list retrieve")
REQUEST_NAMES = words("request req")
PARSED_BODY = words("json get_json form values POST post data")
RAW_BODY = words("body data get_data text read stream content")
QUERY = words("args GET query query_params query_string rel_url match_info path_params view_args")
REQUEST_PARTS = PARSED_BODY | RAW_BODY | QUERY

CLASS_NAME = re.compile(r"^(?:\w++\.)*+_?[A-Z]++[a-z]\w*+$")
# Calls that store or look up data. What they return is not what they were given.
STORE_CALL = re.compile(
    r"_*(?:save|create|insert|add|update|upsert|delete|get|find|fetch|query|filter|execute|lookup"
    r"|search|store|put|post|send|call|run|process|handle|register|log)(?:_|$)"
)


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
