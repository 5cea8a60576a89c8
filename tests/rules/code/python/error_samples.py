CATCHES = """
import contextlib, logging, sys, traceback
log = logging.getLogger(__name__)

def empty(job):
    try: job()
    except (KeyError, Exception): ...  #! empty-catch
    try: job()
    except BaseException:  # noqa: E722  #! empty-catch
        pass
    try: job()
    except Exception:  # noqa: S110 - the next run tries again  #! quiet-catch
        pass
    try: job()
    except KeyError:  #! quiet-catch
        pass
    try: job()
    except KeyError:  # it is optional
        pass
    try: job()
    except ImportError:
        pass
    with contextlib.suppress(Exception): job()  #! quiet-catch
    try: job()
    except:  #! empty-catch
        pass
    # This is about what follows.

def asks_if_there(book):
    try: book = book.original
    except AttributeError:
        pass
    try:
        book = book.original
        book.lend()
    except AttributeError:  #! quiet-catch
        pass
    try: year = int(book.year)
    except ValueError:
        pass
    else: return year

def last_in_function(job):
    try: job()
    except Exception:  #! quiet-catch
        pass
        # The next run tries again.

def unrelated():
    return 1
        # Indented, but no part of a handler.

def logged(job, results):
    try: job()
    except Exception:  #! quiet-catch
        return None
    try: job()
    except Exception as error:  #! log-without-context
        log.error(str(error))
    try: job()
    except Exception:  #! log-without-context
        print("failed", file=sys.stderr)
    try: job()
    except Exception:
        log.warning("job failed", exc_info=True)
    try: job()
    except Exception as error:
        log.error(f"job failed: {error}")
    try: job()
    except Exception:
        log.error("job failed: %s", traceback.format_exc())
    try: job()
    except Exception as error:
        results.append(error)
    try: job()
    except Exception:
        log.error("failed")
        raise
"""

FLASK_LEAKS = """
import os, sqlite3, traceback
from flask import Flask, abort, jsonify, render_template
from werkzeug.exceptions import HTTPException
app = Flask(__name__)

@app.get("/a")
def direct():
    try: return work()
    except sqlite3.Error as error:
        return str(error), 500  #! error-maybe-sent
    except ValueError as error:
        return str(error), 400
    except Exception as error:
        abort(500, description=error.args[0])  #! error-sent-to-client

@app.get("/b")
def after_the_handler():
    result = {"ok": True}
    try: work()
    except Exception as error:
        result["why"] = "failed: %r" % error
    return jsonify(result)  #! error-sent-to-client

@app.get("/c")
def in_a_page():
    try: return work()
    except Exception as error:
        return render_template("sorry.html", error=error)  #! error-sent-to-client

@app.get("/d")
def held_back():
    try: return work()
    except Exception as error:
        if isinstance(error, SoldOut):
            return str(error), 409
        if app.debug:
            return traceback.format_exc()
        detail = str(error) if os.getenv("STAGE") == "local" else "Sorry"
        return {"kind": type(error).__name__, "code": error.code, "detail": detail, "x": say(error)}

@app.get("/d2")
def after_the_debug_branch():
    try: return work()
    except Exception as error:
        if app.config["DEBUG"]:
            return repr(error)
        return "Failed: {}".format(error)  #! error-sent-to-client

@app.get("/e")
def narrowed_by_leaving():
    try: return work()
    except Exception as error:
        if not isinstance(error, SoldOut):
            raise
        return str(error)

@app.errorhandler(Exception)
def on_any(error):
    if isinstance(error, HTTPException):
        return error
    return jsonify(message=f"{error}"), 500  #! error-sent-to-client

@app.errorhandler(404)
def on_missing(error):
    return jsonify(message=str(error)), 404

def registered(error):
    return repr(error)  #! error-sent-to-client

app.register_error_handler(Exception, registered)

def worker():
    try: return work()
    except Exception as error:
        return ToolResponse(error=str(error))
"""

OTHER_LEAKS = {
    "api.py": """
from fastapi import FastAPI
from fastapi.responses import JSONResponse
app = FastAPI()

@app.exception_handler(Exception)
async def on_any(request, error):
    return JSONResponse({"path": request.url.path, "error": str(error)})  #! error-sent-to-client
""",
    "shop/views.py": """
from django.http import JsonResponse

def stock(request):
    try: return JsonResponse(count())
    except Exception as error:
        return JsonResponse(  #! error-sent-to-client
            {"error": str(error)}, status=500
        )
""",
    "handlers.py": """
def status():
    try: return work()
    except Exception as error:
        return {"error": str(error)}  #! error-sent-to-client

def not_routed():
    try: return work()
    except Exception as error:
        return {"error": str(error)}
""",
    "server.py": 'import handlers\napp.add_url_rule("/status", view_func=handlers.status)\n',
}

BRANCHES = """
@app.errorhandler(Exception)
def by_type(error):
    match error:
        case LoanError():
            return str(error), 400
    verbose = app.debug
    return str(error) if verbose else "Sorry"

@app.get("/")
def twice():
    try:
        lend()
    except Exception as error:
        text = str(error)
        if busy:
            return text, 503  #! error-sent-to-client
        return text, 500  #! error-sent-to-client

try:
    lend()
except Exception:  # pylint: disable=broad-except  #! quiet-catch
    pass
"""

SAMPLES = {
    "catches": {"app.py": CATCHES},
    "flask-leaks": {"app.py": FLASK_LEAKS},
    "other-leaks": OTHER_LEAKS,
    "branches": {"app.py": BRANCHES},
}
