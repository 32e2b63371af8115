"""Train a relation model on sentences with labels of your own, and use it."""

import tempfile
from pathlib import Path

import capsrel

SENTENCES = [
    ("<e1>Aspirin</e1> relieves a mild <e2>headache</e2>.", "treats"),
    ("The <e1>ointment</e1> relieves <e2>itching</e2> within a day.", "treats"),
    ("Doctors cure the <e2>infection</e2> with <e1>penicillin</e1>.", "treats"),
    ("Nurses cure <e2>dehydration</e2> with <e1>saline</e1>.", "treats"),
    ("<e1>Codeine</e1> often brings on <e2>nausea</e2>.", "side_effect"),
    ("The <e1>vaccine</e1> sometimes brings on a <e2>fever</e2>.", "side_effect"),
    ("A <e2>rash</e2> appeared after the <e1>injection</e1>.", "side_effect"),
    ("<e2>Dizziness</e2> appeared after the second <e1>tablet</e1>.", "side_effect"),
]

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    source = folder / "drugs.txt"
    source.write_text(
        "".join(f'{n}\t"{text}"\n{label}\n\n' for n, (text, label) in enumerate(SENTENCES, 1))
    )

    data = capsrel.preprocess(source, output=folder / "data")
    # Eight sentences only show the calls. Real use needs hundreds.
    trained = capsrel.train(data.folder, epochs=20, output=folder / "model")
    print("Test accuracy:", capsrel.evaluate(trained.folder).accuracy)

    model = capsrel.load(trained.folder)
    for prediction in model.predict("<e1>Ginger</e1> relieves <e2>nausea</e2>."):
        print(prediction.text, prediction.label, f"{prediction.confidence:.2f}")
