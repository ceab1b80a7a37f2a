from author_id.models.inner_validation import EarlyStopping


def test_improvement_resets_patience_and_tie_does_not():
    early_stopping, states = EarlyStopping(patience=2), []
    for loss in [3.0, 4.0, 2.0, 2.0, 5.0]:
        early_stopping.record_loss(loss)
        states.append((early_stopping.is_best_epoch, early_stopping.should_stop))
    assert states == [(True, False), (False, False), (True, False), (False, False), (False, True)]


def test_every_epoch_is_best_without_validation_loss():
    early_stopping = EarlyStopping(patience=0)
    assert early_stopping.is_best_epoch
    assert not early_stopping.should_stop
