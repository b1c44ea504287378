import html
import json

from flask import Flask, Response, jsonify, make_response, render_template, render_template_string, request
from flask.views import MethodView
from flask_restful import Api, Resource, reqparse
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import FlaskForm
from markupsafe import Markup, escape
from sqlalchemy import select, text
from wtforms import IntegerField, StringField

from orders import orders

app = Flask(__name__)
app.register_blueprint(orders, url_prefix="/shop/orders")
db = SQLAlchemy(app)
api = Api(app, prefix="/api")


class User(db.Model):
    name = db.Column(db.String)


class SearchForm(FlaskForm):
    word = StringField()
    limit = IntegerField()


@app.route("/hello/<name>/<int:times>")
def hello(name, times):
    if times > 9:
        return f"<p>{times} is too many</p>"
    if times > 8:
        return f"<p>{escape(name)} {html.escape(name)}</p>"
    if times > 7:
        return {"name": name}
    if times > 6:
        return jsonify(name=name), 200
    if times > 5:
        return name, 200, {"Content-Type": "text/plain"}
    if times > 4:
        return Response(json.dumps({"name": name}), mimetype="application/json")
    if times > 3:
        response = make_response(name)
        response.headers["Content-Type"] = "text/csv"
        return response
    if times > 2:
        return request.get_json()
    if times > 1:
        return Markup("<b>{}</b>").format(name) + Markup("<i>%s</i>") % name
    if times:
        return make_response("<b>" + name + "</b>", 404)  # expect: CWE-79
    return "Hello %s" % name, 200  # expect: CWE-79


@app.get("/pages")
def pages():
    word = request.args["q"]
    render_template("results.html", word=word)
    render_template("results.html", word="tea", note=word)  # expect: CWE-79
    render_template("results.html", rows=[{"title": "a", "body": word}])  # expect: CWE-79
    render_template("results.html", rows=[{"title": word, "body": "a"}])
    render_template("results.html", note=html.escape(word))
    render_template_string("{{ word }}", word=word)
    render_template_string("{{ word|safe }}", word=word)  # expect: CWE-79
    return render_template_string("<p>" + word + "</p>")  # expect: CWE-1336


@app.errorhandler(404)
def missing(error):
    return render_template_string(f"<p>{request.url} is not here</p>"), 404  # expect: CWE-1336


@app.post("/users")
def users():
    name = request.form["name"]
    user = User.query.filter_by(name=name).first()
    db.session.execute(select(User).where(User.name == name))
    statement = select(User).where(User.name.like(f"%{name}%")).order_by(User.name).limit(5)
    db.session.execute(statement)
    db.session.execute(text("SELECT * FROM users WHERE name = :name"), {"name": name})
    db.session.execute(text("SELECT * FROM users WHERE name = :name").bindparams(name=name))
    db.session.execute(db.text(f"SELECT * FROM users WHERE name = '{name}'"))  # expect: CWE-89
    User.query.order_by(text(request.args["sort"]))  # expect: CWE-89
    form = SearchForm()
    db.engine.execute(f"SELECT * FROM users LIMIT {form.limit.data}")
    db.engine.execute(f"SELECT * FROM users WHERE name = '{form.word.data}'")  # expect: CWE-89
    return f"<p>{user.id}</p>"


class Profile(MethodView):
    def get(self, name):
        return f"<h1>{name}</h1>"  # expect: CWE-79


class Item(Resource):
    def get(self, item_id):
        db.engine.execute(f"SELECT * FROM items WHERE id = {item_id}")
        return request.args["echo"]

    def put(self, item_id):
        parser = reqparse.RequestParser()
        db.engine.execute(f"UPDATE items SET name = '{parser.parse_args()['name']}'")  # expect: CWE-89


app.add_url_rule("/profile/<name>", view_func=Profile.as_view("profile"))
api.add_resource(Item, "/items/<int:item_id>")
