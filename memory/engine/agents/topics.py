"""What a customer's message is about, for the report."""

from memory.engine.languages import plain, says
from memory.engine.values import gettext_noop

# The first that a message has a word for wins: "cancel my booking" is about cancelling.
TOPICS = {
    "complaint": gettext_noop("Complaints"),
    "cancelling": gettext_noop("Cancellations and refunds"),
    "rescheduling": gettext_noop("Rescheduling"),
    "prices": gettext_noop("Prices"),
    "payment": gettext_noop("Payment"),
    "booking": gettext_noop("Bookings"),
    "orders": gettext_noop("Orders and delivery"),
    "place": gettext_noop("Address and opening hours"),
    "person": gettext_noop("Asking for a person"),
}


def topic_of(message: str) -> str:
    text = plain(message[:300])
    return next((topic for topic in TOPICS if says(f"topics.{topic}", text)), "")
