"""Write the example files that come from models or from a generator: `python examples/make_examples.py`.

Needs scikit-learn and pandas. Every prediction is out of fold: made by a model that never saw that row.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SEED = 0
FOLDS = {"n_splits": 5, "shuffle": True, "random_state": SEED}


def logistic() -> object:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def probabilities(model: object, features: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return cross_val_predict(model, features, truth, cv=StratifiedKFold(**FOLDS), method="predict_proba")


def breast_cancer() -> pd.DataFrame:
    data = datasets.load_breast_cancer()
    malignant = list(data.target_names).index("malignant")
    models = {"logistic": logistic(), "forest": RandomForestClassifier(random_state=SEED)}
    scores = {name: probabilities(model, data.data, data.target)[:, malignant] for name, model in models.items()}
    return pd.DataFrame({"diagnosis": data.target_names[data.target], **scores})


def digits() -> pd.DataFrame:
    features, truth = datasets.load_digits(return_X_y=True)
    chances = probabilities(logistic(), features, truth)
    bayes = cross_val_predict(GaussianNB(), features, truth, cv=StratifiedKFold(**FOLDS))
    columns = {f"p_{digit}": chances[:, digit] for digit in range(10)}
    return pd.DataFrame({"digit": truth, "logistic": chances.argmax(axis=1), "bayes": bayes, **columns})


def diabetes() -> pd.DataFrame:
    features, truth = datasets.load_diabetes(return_X_y=True)
    models = {"linear": LinearRegression(), "forest": RandomForestRegressor(random_state=SEED)}
    fitted = {name: cross_val_predict(model, features, truth, cv=KFold(**FOLDS)) for name, model in models.items()}
    return pd.DataFrame({"progression": truth, **fitted})


def churn(customers: int = 2000) -> pd.DataFrame:
    """No real customers: a hidden risk decides who leaves, and the score sees it through noise, worst in the south."""
    random = np.random.default_rng(SEED)
    region = random.choice(["north", "south", "east", "west"], customers, p=[0.35, 0.2, 0.25, 0.2])
    plan = random.choice(["monthly", "yearly"], customers, p=[0.6, 0.4])
    risk = random.normal(-2.2 + 1.2 * (plan == "monthly"), 2.2)
    left = random.random(customers) < 1 / (1 + np.exp(-risk))
    seen = 0.85 * (risk + random.normal(0, np.where(region == "south", 2.4, 0.6))) - 0.1
    return pd.DataFrame(
        {
            "customer": [f"C{number:04}" for number in range(1, customers + 1)],
            "region": region,
            "plan": plan,
            "actual": np.where(left, "yes", "no"),
            "score": (1 / (1 + np.exp(-seen))).clip(0.0001, 0.9999).round(4),
        }
    )


def sales() -> pd.DataFrame:
    """No real sales: growth and a summer peak, with a forecast that knows both and a rival that only looks back."""
    random = np.random.default_rng(SEED)
    months = np.arange(36)
    expected = (400 + 6 * months) * (1 - 0.25 * np.cos(2 * np.pi * months / 12))
    actual = expected + random.normal(0, 25, len(months))
    forecast = expected + random.normal(0, 12, len(months))
    names = [f"{2024 + month // 12}-{month % 12 + 1:02}" for month in range(24)]
    columns = {"actual": actual[12:], "forecast": forecast[12:], "same month a year before": actual[:24]}
    return pd.DataFrame({"month": names, **{name: values.round() for name, values in columns.items()}})


def orders(first: str, last: str, count: int, seed: int) -> pd.DataFrame:
    """No real orders: the score says which will be returned. From September 2026 it is blind to orders from the app."""
    random, days = np.random.default_rng(seed), pd.date_range(first, last)
    dates = days[np.sort(random.integers(len(days), size=count))]
    channel = random.choice(["site", "app", "phone"], count, p=[0.5, 0.35, 0.15])
    amount = random.lognormal(4, 0.7, count).round()
    risk = random.normal(-2.2, 2.8, count)
    returned = random.random(count) < 1 / (1 + np.exp(-risk))
    is_blind = (channel == "app") & (dates >= "2026-09-01")
    seen = np.where(is_blind, random.normal(-3, 1.8, count), risk + random.normal(0, 0.6, count))
    table = {
        "order": [f"{seed}-{number:04}" for number in range(1, count + 1)],
        "date": dates.strftime("%Y-%m-%d"),
        "channel": channel,
        "region": random.choice(["north", "south", "east", "west"], count),
        "age": random.integers(18, 76, count),
        "amount": amount,
        "refund": amount * returned,
        "actual": np.where(returned, "yes", "no"),
    }
    scores = {"score": seen, "retrained": risk + random.normal(0, 0.8, count)}
    return pd.DataFrame(
        table | {name: (1 / (1 + np.exp(-each))).clip(0.001, 0.999).round(3) for name, each in scores.items()}
    )


def payments(count: int = 8000) -> pd.DataFrame:
    """No real payments: about 3% are frauds, the probabilities are well calibrated, and a few amounts are large."""
    random = np.random.default_rng(SEED)
    chance = (1 / (1 + np.exp(-random.normal(-5, 2, count)))).clip(0.0001, 0.9999).round(4)
    amount = random.lognormal(3.8, 1.3, count).round(2)
    return pd.DataFrame(
        {"amount": amount, "actual": np.where(random.random(count) < chance, "yes", "no"), "score": chance}
    )


def shops(count: int = 24, days: int = 56) -> pd.DataFrame:
    """No real shops: four weeks of history, then four of forecasts, which miss every fourth shop's weekly peak."""
    random, tables = np.random.default_rng(SEED), []
    dates = pd.date_range("2026-03-02", periods=days)
    for shop in range(1, count + 1):
        level, week = random.lognormal(4.5, 0.6), 1 + 0.3 * np.sin(2 * np.pi * np.arange(days) / 7)
        actual = level * (week + random.normal(0, 0.08, days))
        forecast = level * ((week if shop % 4 else 1) + random.normal(0, 0.03, days))
        said = {"forecast": forecast, "low": forecast - 0.1 * level, "high": forecast + 0.1 * level}
        said["plan"] = np.full(days, actual[: days // 2].mean())
        later = {name: np.where(np.arange(days) < days // 2, np.nan, values.round()) for name, values in said.items()}
        tables.append(pd.DataFrame({"shop": f"shop {shop}", "date": dates, "actual": actual.round(), **later}))
    return pd.concat(tables)


def tickets(count: int = 1500) -> pd.DataFrame:
    """No real tickets: each has one or more topics. The model is less sure of those that came by phone."""
    random = np.random.default_rng(SEED)
    shares = {"billing": 0.35, "delivery": 0.3, "login": 0.2, "refund": 0.12, "damage": 0.06, "privacy": 0.01}
    topics, chances = np.array(list(shares)), np.array(list(shares.values()))
    has = random.random((count, len(topics))) < chances
    has[np.arange(count), random.choice(len(topics), count, p=chances / chances.sum())] |= ~has.any(axis=1)
    channel = random.choice(["mail", "chat", "phone"], count)
    noise = random.normal(0, np.where(channel == "phone", 1.8, 1)[:, None], has.shape)
    said = 4 * has + 0.5 * np.log(chances) + noise > 1.6
    joined = {name: ["|".join(topics[row]) for row in rows] for name, rows in (("actual", has), ("predicted", said))}
    return pd.DataFrame({"ticket": [f"T{number:04}" for number in range(1, count + 1)], "channel": channel, **joined})


def main() -> None:
    tables = {"breast_cancer": breast_cancer, "digits": digits, "diabetes": diabetes, "churn_synthetic": churn}
    tables |= {
        "sales": sales,
        "payments": payments,
        "shops": shops,
        "tickets": tickets,
        "orders_2025": lambda: orders("2025-10-01", "2025-12-31", 1200, 5)[["actual", "score"]],
        "orders_2026": lambda: orders("2026-01-01", "2026-12-31", 6000, 6),
        "orders_2027": lambda: orders("2027-01-01", "2027-01-31", 600, 7)[["order", "score"]],
    }
    for name, make in tables.items():
        make().to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, float_format="%.6g", lineterminator="\n")


if __name__ == "__main__":
    main()
