"""Places that belong to no stay, but where a patient can be named or be in a file."""

from django.contrib.messages.storage.session import SessionStorage
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from apps.accounts import audit
from apps.discharge.models import Decision
from apps.intake.models import SavedMapping, Upload
from apps.intake.uploads.services import upload_discard
from apps.privacy.erasing.mentions import Mentions
from apps.privacy.subjects import Subject
from ml.errors import InputError


def uploads_discard(*, actor: audit.Actor, is_restored: bool) -> None:
    """All of them: until files are imported, nobody knows who is in them."""
    uploads = list(Upload.objects.select_for_update().defer("mapping"))
    # A backup can have caught an upload in a state that no worker is still working on.
    if not is_restored and {upload.state for upload in uploads} & {
        Upload.State.EXAMINING,
        Upload.State.IMPORTING,
    }:
        raise InputError("Nothing was erased: an upload is being read. Try again when that has finished.")
    for upload in uploads:
        upload_discard(upload=upload, actor=actor)


def texts_clear(*, subject: Subject, mentions: Mentions) -> None:
    notes = Decision.objects.filter(stay__dataset=subject.dataset, note__iregex=mentions.rough)
    for key, note in notes.values_list("pk", "note"):
        Decision.objects.filter(pk=key).update(note=mentions.cut_from(note))
    # A file without a header row gives its mapping a patient's row for a header.
    for key, document in SavedMapping.objects.values_list("pk", "document"):
        if (cleared := mentions.blanked(document)) != document:
            SavedMapping.objects.filter(pk=key).update(document=cleared)


def messages_clear(*, subject: Subject) -> None:
    """A message such as “Ann Lee is admitted” waits in a session until the next page is opened."""
    SessionStore.clear_expired()
    store, terms = SessionStore(), {subject.name, *subject.identifiers} - {""}
    for session in Session.objects.iterator():
        data = session.get_decoded()
        waiting = SessionStorage.deserialize_messages(None, data.pop(SessionStorage.session_key, None))  # type: ignore[arg-type]
        if any(term in str(message) for message in waiting or () for term in terms):
            # If it has changed meanwhile, its owner has opened a page and the message has gone.
            unchanged = Session.objects.filter(pk=session.pk, session_data=session.session_data)
            unchanged.update(session_data=store.encode(data))
